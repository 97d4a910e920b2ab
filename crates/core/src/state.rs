//! How far a cluster or a node pool has come.

/// `Before` is what runs, where a change is wanted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum State<Before> {
    /// It runs, and is taken on trust unless a pool changes it. So it is in every plan.
    Trusted,
    /// It runs as it is written.
    #[default]
    Running,
    /// It is yet to be created, so all its nodes need quota and addresses.
    New,
    /// It may be new or running, as with a manifest. Quotas and a cloud's free addresses are not
    /// checked, and what would hold only for a new cluster is a notice.
    MaybeNew,
    /// It is wanted in the place of this. A cluster's node pools are matched by name.
    Changed(Before),
}

impl<Before> State<Before> {
    /// Whether what is written is known to be what is wanted, and not what runs.
    pub fn says_what_is_wanted(&self) -> bool {
        matches!(self, Self::New | Self::Changed(_))
    }

    /// What runs, if this is a change to it.
    pub fn before(&self) -> Option<&Before> {
        match self {
            Self::Changed(before) => Some(before),
            _ => None,
        }
    }

    pub(crate) fn is_trusted(&self) -> bool {
        matches!(self, Self::Trusted)
    }

    pub(crate) fn is_new(&self) -> bool {
        matches!(self, Self::New)
    }

    pub(crate) fn is_unsure(&self) -> bool {
        matches!(self, Self::MaybeNew)
    }

    /// The state of what has no past of its own, and so is new in a change.
    pub(crate) fn without_past<Other>(&self) -> State<Other> {
        match self {
            Self::Trusted => State::Trusted,
            Self::Running => State::Running,
            Self::MaybeNew => State::MaybeNew,
            Self::New | Self::Changed(_) => State::New,
        }
    }
}
