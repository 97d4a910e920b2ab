//! The clusters as they were before a change.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use zoneplan_core::{ClusterRequest, State};
use zoneplan_files::{File, Found, Options, Readers, Request, Subject};

/// The clusters of the files as they were. It keeps none of their text.
#[derive(Debug, Default)]
pub struct Base {
    clusters: HashMap<Identity, Vec<Former>>,
    /// A document could not be read, so a cluster may be taken for new.
    pub(crate) has_errors: bool,
}

/// A cluster's kind, name and region.
type Identity = (&'static str, String, String);

#[derive(Debug)]
struct Former {
    request: Request,
    account: Option<String>,
    /// The name of the file that has it now, or else of the one that it has left.
    file: String,
    has_moved: bool,
}

impl Base {
    /// Adds a file as it was. `now` is the file that has its place today, if there is one.
    pub fn add(&mut self, old: &Arc<File>, now: Option<&Arc<File>>, options: &Options) {
        let read = |file| {
            let mut readers = Readers::new(options.clone());
            Vec::from_iter(readers.read(file)).into_iter().chain(readers.finish())
        };
        // The clusters that the file still has. Unset if it is unchanged or gone.
        let staying = now.filter(|now| now.text() != old.text()).map(|now| {
            let subject = |found| match found {
                Found::Subject(subject) => Some(identity(&subject)),
                _ => None,
            };
            read(now).filter_map(subject).collect::<HashSet<_>>()
        });
        for found in read(old) {
            self.has_errors |= matches!(found, Found::Error(_));
            let Found::Subject(subject) = found else { continue };

            let identity = identity(&subject);
            let home = now.filter(|_| staying.as_ref().is_none_or(|all| all.contains(&identity)));
            self.clusters.entry(identity).or_default().push(Former {
                request: subject.request.clone(),
                account: account(&subject),
                file: home.unwrap_or(old).name().to_owned(),
                has_moved: home.is_none(),
            });
        }
    }

    /// Whether a cluster is new, or else what it is changed from.
    pub(crate) fn stage(
        &self,
        subject: &Subject,
        request: &ClusterRequest,
    ) -> State<Arc<ClusterRequest>> {
        let has_namesake = || self.clusters.contains_key(&identity(subject));
        match self.find(subject) {
            Some(Request::Cluster(former)) => State::Changed(Arc::new(former.request.clone())),
            // A further file for `eksctl create nodegroup`: its node pools are new, and its cluster is not.
            _ if request.leaves_zones_to_its_tool() && has_namesake() => {
                let mut running = request.clone();
                running.existing.clear();
                State::Changed(Arc::new(running))
            }
            _ => State::New,
        }
    }

    /// A subject's request as it was. A namesake that is still in another file does not count,
    /// since a copy of a file describes a new cluster.
    pub(crate) fn find(&self, subject: &Subject) -> Option<&Request> {
        let (file, account) = (subject.document.file().name(), account(subject));
        let namesakes = self.clusters.get(&identity(subject))?.iter();
        let candidates = namesakes.filter(|former| former.has_moved || former.file == file);
        let distance = |former: &&Former| {
            let same_name = Path::new(&former.file).file_name() == Path::new(file).file_name();
            (
                former.has_moved,
                former.account != account,
                former.request != subject.request,
                !same_name,
            )
        };
        candidates.min_by_key(distance).map(|former| &former.request)
    }
}

fn identity(subject: &Subject) -> Identity {
    let region = subject.target.region.as_ref().map_or("", |region| &region.value);
    let region = region.to_ascii_lowercase().replace(' ', "");
    (subject.format.name, subject.name.value.clone(), region)
}

fn account(subject: &Subject) -> Option<String> {
    subject.target.account.as_ref().map(|account| account.value.clone())
}
