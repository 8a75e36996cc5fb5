"""The pairing protocol as pure functions and records: no file, process or clock."""
