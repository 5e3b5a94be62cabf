-- For WirePlumber 0.4: offer Bluetooth sound although nobody is logged in.
bluez_monitor.properties["with-logind"] = false
