#!/data/data/com.termux/files/usr/bin/sh
# Starts earsight when the phone boots. Copy it to ~/.termux/boot/ in Termux. See docs/getting-started/android.md.
termux-wake-lock

# A socket in Termux's own folder, because any app on the phone could reach a TCP port.
socket=$PREFIX/tmp/earsight-pulse
while :; do
    pulseaudio --start --exit-idle-time=-1 --load=module-sles-source \
        --load="module-native-protocol-unix auth-anonymous=1 socket=$socket"
    pactl set-default-source OpenSL_ES_source
    proot-distro login debian --shared-tmp -- sh -c '
        PULSE_SERVER=unix:/tmp/earsight-pulse exec ~/earsight/scripts/run' >"$HOME/earsight.log" 2>&1
    sleep 5
done
