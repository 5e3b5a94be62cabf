"""All that the wearer hears: replies, earcons and the device's own voice."""
