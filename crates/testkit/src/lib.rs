//! Servers that zoneplan's tests and benchmarks run on loopback.
