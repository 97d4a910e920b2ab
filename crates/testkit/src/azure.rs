//! A fake Azure Resource Manager and token endpoint.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::fake::{Call, Cloud, Fault, page};

pub const SKUS: &str = "skus";
pub const TOKEN: &str = "token";
pub const ACCESS_TOKEN: &str = "azure-access-token";

/// eastus has zones 1 to 3, and westus none. The filter is ignored, as Azure does with a bad one.
pub struct Azure {
    pub skus: Vec<Value>,
}

fn size(name: &str, location: &str, zones: &[&str], restrictions: Value) -> Value {
    json!({
        "resourceType": "virtualMachines",
        "name": name,
        "locations": [location],
        "locationInfo": [{"location": location, "zones": zones}],
        "restrictions": restrictions,
    })
}

impl Default for Azure {
    fn default() -> Self {
        let restricted = |kind: &str, zones: &[&str]| json!([{"type": kind, "values": ["eastus"], "restrictionInfo": {"locations": ["eastus"], "zones": zones}}]);
        let skus = vec![
            size("Standard_D2s_v5", "EastUS", &["3", "1", "2"], json!([])),
            json!({"resourceType": "disks", "name": "Premium_LRS", "locations": ["eastus"]}),
            size("Standard_D2s_v5", "westus", &[], Value::Null),
            size("Standard_NC6", "eastus", &["1", "2", "3"], restricted("Zone", &["1"])),
            size("Standard_NV6", "eastus", &["2"], restricted("Zone", &["1", "2", "3"])),
            size("Standard_M8", "eastus", &["1", "2", "3"], restricted("Location", &[])),
            size("Standard_A1", "westus", &[], json!([])),
        ];
        Self { skus }
    }
}

impl Cloud for Azure {
    fn identify(call: &mut Call) {
        let segments: Vec<&str> = call.path.split('/').collect();
        call.action = segments[segments.len() - 1].to_owned();
        call.account = segments[if call.action == TOKEN { 1 } else { 2 }].to_owned();
    }

    fn answer(&self, call: &Call) -> (StatusCode, String) {
        if call.action != TOKEN && call.authorization != format!("Bearer {ACCESS_TOKEN}") {
            return Self::refuse(Fault::BadCredentials, "");
        }
        let body = match (
            call.action.as_str(),
            call.parameters.get("api-version").map(String::as_str),
        ) {
            (TOKEN, _) => {
                json!({"token_type": "Bearer", "expires_in": 3600, "access_token": ACCESS_TOKEN})
            }
            ("locations", Some("2022-12-01")) => {
                let zones = [("1", 2), ("2", 3), ("3", 1)].map(|(zone, id)| json!({"logicalZone": zone, "physicalZone": format!("eastus-az{id}")}));
                json!({"value": [
                    {"name": "eastus", "metadata": {"regionType": "Physical"}, "availabilityZoneMappings": zones},
                    {"name": "westus", "metadata": {"regionType": "Physical"}},
                    {"name": "europe", "metadata": {"regionType": "Logical"}},
                ]})
            }
            (SKUS, Some("2021-07-01")) => {
                let (skus, next) = page(&self.skus, 3, call.parameters.get("$skiptoken"));
                // No such host exists: a client must keep to the endpoint that it was given.
                let link = next.map(|token| {
                    format!(
                        "http://azure.invalid{}?api-version=2021-07-01&$skiptoken={token}",
                        call.path
                    )
                });
                json!({"value": skus, "nextLink": link})
            }
            _ => return Self::refuse(Fault::Fail, ""),
        };
        (StatusCode::OK, body.to_string())
    }

    fn refuse(fault: Fault, echo: &str) -> (StatusCode, String) {
        let (status, code) = match fault {
            Fault::Throttle => (StatusCode::TOO_MANY_REQUESTS, "TooManyRequests"),
            Fault::BadCredentials => (StatusCode::UNAUTHORIZED, "InvalidAuthenticationToken"),
            Fault::Forbidden => (StatusCode::FORBIDDEN, "AuthorizationFailed"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "InternalServerError"),
        };
        let body = if echo.contains("grant_type") {
            json!({"error": "invalid_client", "error_codes": [7_000_215], "error_description": echo.replace('"', "'")})
        } else {
            json!({"error": {"code": code, "message": echo}})
        };
        (status, body.to_string())
    }
}
