//! A fake Compute Engine and token endpoint.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::certs;
use crate::fake::{Call, Cloud, Fault, page};

pub const MACHINE_TYPES: &str = "machineTypes";

pub struct Gcp {
    pub zones: Vec<Value>,
    /// Each has its `zone`.
    pub machine_types: Vec<Value>,
    pub unreachables: Vec<String>,
}

/// A key file for the project `fleet`.
pub fn service_account() -> Value {
    json!({
        "type": "service_account",
        "project_id": "fleet",
        "client_email": "zoneplan@fleet.iam.example",
        "private_key_id": "1",
        "private_key": certs::rsa_key(),
    })
}

impl Default for Gcp {
    /// us-central1 has zones a to c, zone f which is down, and an AI zone.
    fn default() -> Self {
        let names = [
            "us-central1-a",
            "us-central1-b",
            "us-central1-c",
            "us-central1-f",
            "us-central1-ai1a",
            "us-central10-a",
        ];
        let zones = names.map(
            |name| json!({"name": name, "status": if name.ends_with('f') { "DOWN" } else { "UP" }}),
        );
        let offer = |name: &'static str,
                     zones: &[&'static str],
                     state: Option<&'static str>|
         -> Vec<Value> {
            let deprecated = state.map(|state| json!({"state": state}));
            zones
                .iter()
                .map(|zone| json!({"name": name, "zone": zone, "deprecated": deprecated}))
                .collect()
        };
        let machine_types = [
            offer("n2-standard-2", &names[..3], None),
            offer("n2-standard-2", &names[5..], None),
            offer("g2-standard-4", &names[1..2], None),
            offer("n1-standard-1", &names[..2], Some("DEPRECATED")),
            offer("n1-old-1", &names[..2], Some("OBSOLETE")),
        ];
        Self {
            zones: zones.into(),
            machine_types: machine_types.concat(),
            unreachables: Vec::new(),
        }
    }
}

impl Gcp {
    fn aggregated(&self, call: &Call) -> Value {
        let filter = call
            .parameters
            .get("filter")
            .map(|filter| filter.strip_prefix("name eq ").unwrap().trim_matches('"'));
        let matches = |name: &str, pattern: &str| {
            pattern.strip_suffix(".*").map_or(name == pattern, |prefix| name.starts_with(prefix))
        };
        let is_wanted = |listed: &&Value| {
            filter.is_none_or(|filter| {
                filter.split('|').any(|pattern| matches(listed["name"].as_str().unwrap(), pattern))
            })
        };
        let wanted: Vec<&Value> = self.machine_types.iter().filter(is_wanted).collect();
        let (listed, next) = page(&wanted, 2 + wanted.len() / 4, call.parameters.get("pageToken"));

        let scope = |zone: &Value| {
            let here: Vec<_> =
                listed.iter().filter(|listed| listed["zone"] == zone["name"]).collect();
            let scope = if here.is_empty() {
                json!({"warning": {"code": "NO_RESULTS_ON_PAGE"}})
            } else {
                json!({"machineTypes": here})
            };
            (format!("zones/{}", zone["name"].as_str().unwrap()), scope)
        };
        let items: Value = self.zones.iter().map(scope).collect();
        json!({"kind": "compute#machineTypeAggregatedList", "items": items, "nextPageToken": next, "unreachables": self.unreachables})
    }
}

impl Cloud for Gcp {
    fn identify(call: &mut Call) {
        let segments: Vec<&str> = call.path.split('/').collect();
        call.action = segments[segments.len() - 1].to_owned();
        call.account = segments.get(4).unwrap_or(&"").to_string();
    }

    fn answer(&self, call: &Call) -> (StatusCode, String) {
        let body = match call.action.as_str() {
            "token" => {
                json!({"access_token": "gcp-access-token", "token_type": "Bearer", "expires_in": 3600})
            }
            _ if !call.authorization.starts_with("Bearer ") => {
                return Self::refuse(Fault::BadCredentials, "");
            }
            action if action.ends_with(":generateAccessToken") => {
                json!({"accessToken": "gcp-impersonated-token", "expireTime": "2999-01-01T00:00:00Z"})
            }
            MACHINE_TYPES => self.aggregated(call),
            _ => {
                let (zones, next) =
                    page(&self.zones, 2 + self.zones.len() / 4, call.parameters.get("pageToken"));
                json!({"kind": "compute#zoneList", "items": (!zones.is_empty()).then_some(zones), "nextPageToken": next})
            }
        };
        (StatusCode::OK, body.to_string())
    }

    fn refuse(fault: Fault, echo: &str) -> (StatusCode, String) {
        let (status, reason) = match fault {
            // Compute Engine throttles with 403 as well as with 429.
            Fault::Throttle if echo.contains("returnPartialSuccess") => {
                (StatusCode::FORBIDDEN, "rateLimitExceeded")
            }
            Fault::Throttle => (StatusCode::TOO_MANY_REQUESTS, "rateLimitExceeded"),
            Fault::BadCredentials => (StatusCode::UNAUTHORIZED, "authError"),
            Fault::Forbidden => (StatusCode::FORBIDDEN, "forbidden"),
            _ => (StatusCode::SERVICE_UNAVAILABLE, "backendError"),
        };
        (status, json!({"error": {"code": status.as_u16(), "message": echo, "errors": [{"reason": reason}]}}).to_string())
    }
}
