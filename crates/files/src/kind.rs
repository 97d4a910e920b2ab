//! Tells a Kubernetes object's kind, and a damaged one from another kind of the same name.

use crate::yaml::{Error, Field, Identity, is_near};

/// The API group counts too: kubeadm, k3d and others have kinds of the same names.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ObjectKind {
    /// With the version that advice names: `eksctl.io/v1alpha5`.
    pub(crate) api_version: &'static str,
    pub(crate) kind: &'static str,
    /// Whether a document has the fields that set this kind apart.
    pub(crate) has_body: fn(Field<'_>) -> bool,
}

impl ObjectKind {
    pub(crate) fn matches(self, identity: &Identity) -> bool {
        identity.group == self.group() && identity.kind.eq_ignore_ascii_case(self.kind)
    }

    /// What keeps a document that looks like this kind from being read as one.
    pub(crate) fn mismatch(self, root: Field<'_>, identity: &Identity) -> Option<Error> {
        if identity.item_kind().is_some() {
            return None;
        }
        let has_body = (self.has_body)(root);
        // Kubernetes' own group has no name, and its version alone says nothing of the kind.
        let has_group =
            (has_body || self.group() != "v1") && is_near(&identity.group, self.group());
        let has_kind = is_near(&identity.kind, self.kind);
        let lacks_the_other = (has_group && identity.kind.is_empty())
            || (identity.kind.eq_ignore_ascii_case(self.kind) && identity.group.is_empty());
        let signs = [has_group, has_kind, lacks_the_other, has_body];
        if signs.into_iter().filter(|&sign| sign).count() < 2 {
            return None;
        }
        let (key, given, wanted) = if identity.kind.eq_ignore_ascii_case(self.kind) {
            ("apiVersion", &identity.group, self.api_version)
        } else {
            ("kind", &identity.kind, self.kind)
        };
        Some(if given.is_empty() {
            Error::new(format_args!("`{key}` is missing"), root.position)
        } else {
            let cause = format!("this looks like a {}, but its `{key}` is another", self.kind);
            Error::new(cause, root.get(key).position).remedy(format_args!("Set `{key}: {wanted}`"))
        })
    }

    fn group(self) -> &'static str {
        self.api_version.split('/').next().unwrap_or_default()
    }
}
