//! A fake Compute Engine and token endpoint.
//!
//! Set it up before `Fake::start`, or at any time through `fake.cloud()`:
//!
//! ```
//! use zoneplan_core::Specification;
//! use zoneplan_testkit::gcp::Gcp;
//!
//! let mut gcp = Gcp::default();
//! gcp.add_type("n1-standard-4", &["us-central1-a"], &Specification::new(4, 15_360));
//! gcp.add_accelerator("nvidia-tesla-t4", &["us-central1-a"], 4);
//! gcp.set_quota("us-central1", "NVIDIA_T4_GPUS", 8.0, 2.0);
//! gcp.unreachables.push("zones/us-central1-c".into());
//! ```

use std::collections::BTreeMap;

use axum::http::StatusCode;
use serde_json::{Value, json};
use zoneplan_core::{Accelerator, Architecture, Specification};

use crate::certs;
use crate::fake::{Call, Cloud, Fault, page, with_field};

pub const ZONES: &str = "zones";
pub const MACHINE_TYPES: &str = "machineTypes";
pub const ACCELERATOR_TYPES: &str = "acceleratorTypes";
/// `regions.get`, which tells the quotas.
pub const REGION: &str = "region";
/// `projects.get`, which tells the quotas for all regions together.
pub const PROJECT: &str = "project";

pub struct Gcp {
    pub zones: Vec<Value>,
    /// Each has its `zone`.
    pub machine_types: Vec<Value>,
    /// Each has its `zone`. At first there are none.
    pub accelerator_types: Vec<Value>,
    /// What `regions.get` answers. At first, us-central1 allows 24 `CPUS` and 24 `N2_CPUS`.
    pub regions: BTreeMap<String, Value>,
    /// The limit and the usage of `GPUS_ALL_REGIONS`. At first the project has no such quota.
    pub gpus_all_regions: Option<(f64, f64)>,
    /// Scopes such as `zones/us-central1-c`.
    pub unreachables: Vec<String>,
    /// The project has not enabled Compute Engine.
    pub api_disabled: bool,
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
        let mut gcp = Self::new(zones.into());
        let (n1, n2) = (Specification::new(1, 3_840), Specification::new(2, 8_192));
        let mut g2 = Specification::new(4, 16_384);
        g2.accelerator = Some(Accelerator::new("nvidia-l4", 1));
        gcp.add_type("n2-standard-2", &names[..3], &n2);
        gcp.add_type("n2-standard-2", &names[5..], &n2);
        gcp.add_type("g2-standard-4", &names[1..2], &g2);
        for (name, state) in [("n1-standard-1", "DEPRECATED"), ("n1-old-1", "OBSOLETE")] {
            for listed in gcp.add_type(name, &names[..2], &n1) {
                listed["deprecated"] = json!({"state": state});
            }
        }
        gcp.set_quota("us-central1", "CPUS", 24.0, 0.0);
        gcp.set_quota("us-central1", "N2_CPUS", 24.0, 0.0);
        gcp
    }
}

impl Gcp {
    /// These zones, with nothing in them.
    pub fn new(zones: Vec<Value>) -> Self {
        Self {
            zones,
            machine_types: Vec::new(),
            accelerator_types: Vec::new(),
            regions: BTreeMap::new(),
            gpus_all_regions: None,
            unreachables: Vec::new(),
            api_disabled: false,
        }
    }

    /// Lists a type in these zones, and gives the new entries.
    pub fn add_type(&mut self, name: &str, zones: &[&str], size: &Specification) -> &mut [Value] {
        let mut listed = json!({"name": name, "guestCpus": size.vcpus, "memoryMb": size.memory_mib, "isSharedCpu": size.burstable});
        if let Some(architecture) = size.architecture {
            let is_amd64 = architecture == Architecture::Amd64;
            listed["architecture"] = if is_amd64 { "X86_64" } else { "ARM64" }.into();
        }
        if let Some(gpus) = &size.accelerator {
            listed["accelerators"] =
                json!([{"guestAcceleratorType": gpus.model, "guestAcceleratorCount": gpus.count}]);
        }
        if size.local_disk {
            listed["bundledLocalSsds"] =
                json!({"partitionCount": size.local_disk_gb.map_or(1, |gb| gb / 375)});
        }
        add_in_each(&mut self.machine_types, &listed, zones)
    }

    /// Lists an accelerator in these zones, with the most that a machine can take, and gives the new entries.
    pub fn add_accelerator(&mut self, model: &str, zones: &[&str], most: u32) -> &mut [Value] {
        let listed = json!({"name": model, "maximumCardsPerInstance": most});
        add_in_each(&mut self.accelerator_types, &listed, zones)
    }

    pub fn set_quota(&mut self, region: &str, metric: &str, limit: f64, usage: f64) {
        let empty = json!({"kind": "compute#region", "name": region, "quotas": []});
        let region = self.regions.entry(region.into()).or_insert(empty);
        let quotas = region["quotas"].as_array_mut().unwrap();
        quotas.retain(|quota| quota["metric"] != metric);
        quotas.push(json!({"metric": metric, "limit": limit, "usage": usage}));
    }

    fn aggregated(&self, call: &Call, all: &[Value]) -> Value {
        let filter = call.parameters.get("filter").map(|filter| filter.split_once(" eq ").unwrap());
        let is_wanted = |listed: &&Value| {
            filter.is_none_or(|(field, patterns)| {
                let value = listed[field].as_str().unwrap();
                patterns.trim_matches('"').split('|').any(|pattern| matches(value, pattern))
            })
        };
        let wanted: Vec<&Value> = all.iter().filter(is_wanted).collect();
        let (listed, next) = page(&wanted, 2 + wanted.len() / 4, call.parameters.get("pageToken"));

        let scope = |zone: &Value| {
            let name = format!("zones/{}", zone["name"].as_str().unwrap());
            let here: Vec<_> =
                listed.iter().filter(|listed| listed["zone"] == zone["name"]).collect();
            let scope = if self.unreachables.contains(&name) {
                json!({"warning": {"code": "UNREACHABLE"}})
            } else if here.is_empty() {
                json!({"warning": {"code": "NO_RESULTS_ON_PAGE"}})
            } else {
                json!({&call.action: here})
            };
            (name, scope)
        };
        let items: Value = self.zones.iter().map(scope).collect();
        let kind = format!("compute#{}AggregatedList", call.action.trim_end_matches('s'));
        json!({"kind": kind, "items": items, "nextPageToken": next, "unreachables": self.unreachables})
    }
}

/// Of regular expressions, it knows only `.*` at the end, or at both ends.
fn matches(value: &str, pattern: &str) -> bool {
    let Some(start) = pattern.strip_suffix(".*") else { return value == pattern };
    start.strip_prefix(".*").map_or(value.starts_with(start), |part| value.contains(part))
}

fn add_in_each<'a>(all: &'a mut Vec<Value>, listed: &Value, zones: &[&str]) -> &'a mut [Value] {
    let first = all.len();
    for zone in zones {
        all.push_mut(listed.clone())["zone"] = (*zone).into();
    }
    &mut all[first..]
}

fn error(status: u16, reason: &str, call: &Call) -> (StatusCode, String) {
    let error = json!({"code": status, "message": call.echo(), "errors": [{"reason": reason}]});
    (StatusCode::from_u16(status).unwrap(), json!({"error": error}).to_string())
}

impl Cloud for Gcp {
    fn identify(call: &mut Call) {
        let segments: Vec<&str> = call.path.split('/').collect();
        call.account = segments.get(4).unwrap_or(&"").to_string();
        (call.action, call.region) = match segments[..] {
            ["", "compute", "v1", "projects", _] => (PROJECT.into(), String::new()),
            [.., "regions", region] => (REGION.into(), region.into()),
            _ => (segments[segments.len() - 1].into(), String::new()),
        };
    }

    fn answer(&self, call: &Call) -> (StatusCode, String) {
        let body = match call.action.as_str() {
            "token" => {
                json!({"access_token": "gcp-access-token", "token_type": "Bearer", "expires_in": 3600})
            }
            _ if !call.authorization.starts_with("Bearer ") => {
                return Self::refuse(Fault::BadCredentials, call);
            }
            action if action.ends_with(":generateAccessToken") => {
                json!({"accessToken": "gcp-impersonated-token", "expireTime": "2999-01-01T00:00:00Z"})
            }
            _ if self.api_disabled => return error(403, "accessNotConfigured", call),
            MACHINE_TYPES => self.aggregated(call, &self.machine_types),
            ACCELERATOR_TYPES => self.aggregated(call, &self.accelerator_types),
            PROJECT => {
                let all =
                    [("NETWORKS", Some((5.0, 1.0))), ("GPUS_ALL_REGIONS", self.gpus_all_regions)];
                let quotas = all.into_iter().filter_map(|(metric, figures)| {
                    figures.map(
                        |(limit, usage)| json!({"metric": metric, "limit": limit, "usage": usage}),
                    )
                });
                json!({"kind": "compute#project", "quotas": Vec::from_iter(quotas)})
            }
            REGION => match self.regions.get(&call.region) {
                Some(region) => region.clone(),
                None => return Self::refuse(Fault::Status(404), call),
            },
            _ => {
                let (zones, next) =
                    page(&self.zones, 2 + self.zones.len() / 4, call.parameters.get("pageToken"));
                json!({"kind": "compute#zoneList", "items": (!zones.is_empty()).then_some(zones), "nextPageToken": next})
            }
        };
        (StatusCode::OK, body.to_string())
    }

    fn refuse(fault: Fault, call: &Call) -> (StatusCode, String) {
        let (status, reason) = match fault {
            // Compute Engine throttles with 403 as well as with 429.
            Fault::Throttle if call.action == MACHINE_TYPES => (403, "rateLimitExceeded"),
            Fault::Throttle => (429, "rateLimitExceeded"),
            Fault::BadCredentials => (401, "authError"),
            Fault::Forbidden => (403, "forbidden"),
            Fault::Status(404) => (404, "notFound"),
            Fault::Status(status) => (status, "invalid"),
            _ => (503, "backendError"),
        };
        error(status, reason, call)
    }

    fn spoil(fault: Fault, _: &Call, body: &str) -> String {
        match fault {
            Fault::Hollow => {
                json!({"kind": serde_json::from_str::<Value>(body).unwrap()["kind"]}).to_string()
            }
            Fault::ErrorInside => with_field(body, "error", json!({"code": 503})),
            _ => with_field(body, "nextPageToken", "0".into()),
        }
    }
}
