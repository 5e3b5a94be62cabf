"""Speech-to-text. The daemon uses `stt` and `grammar`. The rest is behind them."""
