//! Reads JSON from a cloud's HTTP API, with timeouts, retries and errors that hold no secret.

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{StatusCode, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, ErrorKind};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// The setting that marks an account as a person's own, so that the login of the cloud's
/// command-line tool may be used. The command line sets it, and no file can.
pub const DEVELOPER_LOGIN: &str = "developerLogin";

/// One pool of connections for all accounts. It follows no redirect, so a token goes only where it is sent.
static CLIENT: LazyLock<reqwest::Result<reqwest::Client>> = LazyLock::new(|| {
    reqwest::Client::builder()
        .connect_timeout(Duration::from_secs(3))
        .redirect(redirect::Policy::none())
        .build()
});

/// One operation of a cloud's API.
#[derive(Debug, Clone, Copy)]
pub struct Operation {
    /// Its name in errors.
    pub name: &'static str,
    /// What an account needs to call it.
    pub permission: &'static str,
    /// For one attempt at one page.
    pub timeout: Duration,
    /// The JSON pointer to the code in an error's body.
    pub error_code: &'static str,
    /// The codes that mean throttling, whatever their HTTP status.
    pub throttling_codes: &'static [&'static str],
}

/// Checks a setting that gives the root of an API.
pub fn endpoint(setting: &str, text: &str) -> Result<Url, String> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https") && url.has_host();
    Url::parse(text)
        .ok()
        .filter(is_web)
        .ok_or_else(|| format!("{setting} is not an http or https URL"))
}

/// A quota's limit, from the number that a cloud gives. A negative one means no limit.
pub fn quota_limit(value: f64) -> u32 {
    // The cast saturates.
    if value < 0.0 { u32::MAX } else { value as u32 }
}

/// `root` with more segments, each of which stays one segment whatever it holds.
pub fn url(root: &Url, segments: &[&str]) -> Url {
    let mut url = root.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

impl Operation {
    /// Gets one page. A failure is tried again; throttling is left to the cache's backoff.
    pub async fn get<T: DeserializeOwned>(&self, url: &Url, token: &str) -> Result<T, Error> {
        for attempt in 1..ATTEMPTS {
            match self.attempt(url, token).await {
                Err(Failure { error, timed_out: false }) if error.kind == ErrorKind::Failed => {
                    tokio::time::sleep((FIRST_PAUSE * attempt).mul_f32(0.5 + fastrand::f32()))
                        .await;
                }
                answer => return answer.map_err(|failure| failure.error),
            }
        }
        self.attempt(url, token).await.map_err(|failure| failure.error)
    }

    /// The error for an answer that is well formed, and that a healthy cloud would not give.
    pub fn untrustworthy(&self, flaw: impl Display) -> Error {
        Error::failed(format_args!("{} {flaw}", self.name))
    }

    async fn attempt<T: DeserializeOwned>(&self, url: &Url, token: &str) -> Result<T, Failure> {
        let client = CLIENT.as_ref().map_err(|error| self.broken(error))?;
        let request = client.get(url.clone()).bearer_auth(token).timeout(self.timeout);
        let response = request.send().await.map_err(|error| self.broken(&error))?;
        if response.status() == StatusCode::OK {
            return response.json().await.map_err(|error| self.broken(&error));
        }

        let status = response.status();
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let body: Value = response.json().await.unwrap_or_default();
        let code = body.pointer(self.error_code).and_then(Value::as_str).filter(|code| {
            (1..=64).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_alphabetic())
        });
        let cause = format!("{} answered {} {}", self.name, status.as_u16(), code.unwrap_or(""));
        let mut error = if status == StatusCode::TOO_MANY_REQUESTS
            || code.is_some_and(|code| self.throttling_codes.contains(&code))
        {
            Error::throttled(cause.trim_end(), retry_after.map(Duration::from_secs))
        } else {
            Error::from_status(status.as_u16(), cause.trim_end(), self.permission)
        };
        error.code = code.map(str::to_owned);
        Err(Failure { error, timed_out: false })
    }

    /// reqwest's own text has the URL, and so the account's ID.
    fn broken(&self, error: &reqwest::Error) -> Failure {
        let cause = match error {
            _ if error.is_timeout() => "timed out",
            _ if error.is_connect() => "could not connect",
            _ if error.is_decode() || error.is_body() => {
                "gave an answer that is cut short or malformed"
            }
            _ => "failed before it was answered",
        };
        Failure {
            error: Error::failed(format_args!("{} {cause}", self.name)),
            timed_out: error.is_timeout(),
        }
    }
}

struct Failure {
    error: Error,
    timed_out: bool,
}
