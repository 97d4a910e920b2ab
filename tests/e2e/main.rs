//! The real binary, over gRPC and on the command line.

mod access;
mod accounts;
mod aws;
mod bad_input;
mod cli;
mod config;
mod examples;
mod faults;
mod gardener;
mod harness;
mod helm;
mod lifecycle;
mod other_clouds;
mod requests;
mod scheduler;
mod secrets;
