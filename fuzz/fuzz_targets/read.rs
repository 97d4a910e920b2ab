//! No text makes a reader panic, nor the core on what was read.
#![no_main]

use std::sync::Arc;

use zoneplan_core::{Call, Cluster, KarpenterOffers, KarpenterPool};
use zoneplan_files::{File, Found, Options, Readers, Request};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (file, mut readers) = (Arc::new(File::new("file", text)), Readers::new(Options::default()));
    zoneplan_files::ignores(&file);
    let found = Vec::from_iter(readers.read(&file));
    for found in found.into_iter().chain(readers.finish()) {
        match found {
            Found::Subject(subject) => {
                subject.name.span.excerpt();
                validate(subject.request);
            }
            Found::Notice(notice) => drop(notice.span.excerpt()),
            Found::Error(error) => drop(error.span.excerpt()),
            _ => {}
        }
    }
});

fn validate(request: Request) {
    match request {
        Request::Cluster(cluster) => {
            drop(Cluster::new(cluster.request, Call::Check, &Default::default()));
        }
        Request::Karpenter(request) => {
            if let Ok(pool) = KarpenterPool::new(request) {
                pool.check(&KarpenterOffers::unknown(pool.karpenter()), None);
            }
        }
    }
}
