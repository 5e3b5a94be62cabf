"""The tool runner, and the tools that come with it. `toolbox` puts them together."""
