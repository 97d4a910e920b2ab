//! The accounts file.
//!
//! An unknown key is an error here, not a warning: with a misspelt `roleArn`, the answers would be
//! those of the default credentials, and so of another account.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use zoneplan_core::Name;
use zoneplan_files::yaml::{Field, fold};
use zoneplan_provider::{AccountSpec, Plugin, clouds};

use super::callers;
use crate::plugins::Plugins;
use crate::service::Callers;

const SECRET_DIR: &str = "secretDir";

#[derive(Default)]
pub(super) struct AccountsFile {
    /// By the provider's key.
    pub(super) providers: BTreeMap<String, BTreeMap<Name, AccountSpec>>,
    pub(super) gardener: Option<GardenerSpec>,
    pub(super) callers: Option<Callers>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct GardenerSpec {
    pub(super) kubeconfig: Option<PathBuf>,
    pub(super) namespace: String,
    pub(super) borrow_selector: String,
}

/// Relative paths start at `folder`, the file's own.
pub(super) fn read(root: Field<'_>, folder: &Path, plugins: &Plugins) -> AccountsFile {
    let mut file = AccountsFile::default();
    for section in root.entries_by(clouds::key) {
        if section.is_under("gardener") {
            file.gardener = read_gardener(section, folder);
        } else if section.is_under("callers") {
            file.callers = Some(callers::read(section));
        } else if let Some(plugin) = plugins.get(section.key) {
            let read = |account: Field<'_>| {
                Some((account.parse_key()?, read_account(account, &**plugin, folder)))
            };
            file.providers.insert(
                clouds::key(section.key),
                section.entries_by(str::to_owned).into_iter().filter_map(read).collect(),
            );
        } else {
            section.error("is neither gardener nor a provider that has a plugin, nor callers");
        }
    }
    file
}

fn read_account(account: Field<'_>, plugin: &dyn Plugin, folder: &Path) -> AccountSpec {
    let keys = [plugin.account_keys(), &[SECRET_DIR]].concat();
    let mut spec = AccountSpec::default();
    for field in account.fields() {
        let Some(&key) = keys.iter().find(|key| field.is_under(key)) else {
            field.error(format_args!(
                "is not a key of an account, which may have {}",
                keys.join(", ")
            ));
            continue;
        };
        let Some(value) = required_text(field) else { continue };
        if key == SECRET_DIR {
            spec.secret_dir = Some(folder.join(value));
        } else if key.ends_with("File") {
            spec.settings.insert(key.to_owned(), folder.join(value).display().to_string());
        } else {
            spec.settings.insert(key.to_owned(), value.to_owned());
        }
    }
    account.check(plugin.check(&spec.settings, spec.secret_dir.is_some()));
    // Only a warning, because one account's missing Secret must not stop the others.
    if let Some(path) = spec.secret_dir.as_ref().filter(|path| !path.is_dir()) {
        account.warn(format_args!("its {SECRET_DIR} {} is not a folder", path.display()));
    }
    spec
}

fn read_gardener(section: Field<'_>, folder: &Path) -> Option<GardenerSpec> {
    let (mut kubeconfig, mut namespace, mut selector) = (None, None, None);
    for field in section.fields() {
        match fold(field.key).as_str() {
            "kubeconfig" => kubeconfig = required_text(field).map(|path| folder.join(path)),
            "namespace" => namespace = field.as_text(),
            // Unquoted, `!dirty` is a YAML tag with no value, and would lend every binding.
            "borrowselector" => {
                selector = field.as_text().filter(|text| !text.is_empty()).or_else(|| {
                    field.error("must not be empty; put it in quotes if it starts with \"!\"");
                    None
                })
            }
            _ => field.error(
                "is not a key of gardener, which may have kubeconfig, namespace, borrowSelector",
            ),
        }
    }
    let namespace = section.check(namespace.ok_or("needs a namespace"))?.to_owned();
    Some(GardenerSpec {
        kubeconfig,
        namespace,
        borrow_selector: selector.unwrap_or("!dirty").to_owned(),
    })
}

fn required_text<'a>(field: Field<'a>) -> Option<&'a str> {
    field.check(Some(field.as_text()?).filter(|text| !text.is_empty()).ok_or("must not be empty"))
}
