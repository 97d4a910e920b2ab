//! What `az login` leaves behind.

use std::path::PathBuf;

use serde::Deserialize;
use zoneplan_provider::read_text;

#[derive(Deserialize)]
struct Profile {
    subscriptions: Vec<Subscription>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subscription {
    id: String,
    #[serde(default)]
    is_default: bool,
}

/// Unset if nobody is signed in.
pub(crate) async fn default_subscription() -> Option<String> {
    let folder = std::env::var_os("AZURE_CONFIG_DIR").map(PathBuf::from);
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".azure")))?;
    let text = read_text(folder.join("azureProfile.json")).await.ok()?;
    let profile: Profile = serde_json::from_str(&text).ok()?;
    Some(profile.subscriptions.into_iter().find(|subscription| subscription.is_default)?.id)
}
