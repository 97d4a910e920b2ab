//! TLS, with certificates that are taken up as they are renewed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, ServerConnection};
use webpki::EndEntityCert;
use zoneplan_files::without_bom;

use crate::config::{Files, Report};
use crate::ops::{Metrics, Reloaded};

pub(crate) struct TlsPaths {
    pub(crate) cert: PathBuf,
    pub(crate) key: PathBuf,
    pub(crate) client_ca: Option<PathBuf>,
}

pub(crate) struct Tls {
    paths: TlsPaths,
    files: Files,
    current: Arc<ArcSwap<ServerConfig>>,
}

impl Tls {
    pub(crate) fn load(paths: TlsPaths, report: &Report) -> Option<Self> {
        let mut files = Files::default();
        let current = Arc::new(ArcSwap::from_pointee(paths.read(&mut files, report)?));
        Some(Self { paths, files, current })
    }

    pub(super) fn keep_current(self, metrics: Arc<Metrics>) -> Arc<ArcSwap<ServerConfig>> {
        let current = self.current.clone();
        tokio::spawn(self.reload_for_ever(metrics));
        current
    }

    async fn reload_for_ever(mut self, metrics: Arc<Metrics>) {
        loop {
            self.files.changed().await;
            self.files = Files::default();
            let report = Report::default();
            let config = self.paths.read(&mut self.files, &report);
            report.log();
            metrics.reloaded(Reloaded::Tls, config.is_some());
            match config {
                Some(config) => {
                    self.current.store(Arc::new(config));
                    tracing::info!("Reloaded the TLS files.");
                }
                None => {
                    tracing::error!("The changed TLS files cannot be used, so the old ones stay.")
                }
            }
        }
    }
}

impl TlsPaths {
    fn read(&self, files: &mut Files, report: &Report) -> Option<ServerConfig> {
        let mut certificates =
            |path: &Path| report.check(path.display(), certificates(files, path));
        let (chain, roots) =
            (certificates(&self.cert), self.client_ca.as_deref().map(certificates));
        let key = report.check(self.key.display(), files.read(&self.key))?;
        // The parser's errors quote the file.
        let key = report.check(
            self.key.display(),
            PrivateKeyDer::from_pem_slice(without_bom(&key))
                .map_err(|_| "holds no private key in PEM"),
        )?;
        let roots = match roots {
            Some(roots) => Some(roots?),
            None => None,
        };
        report.check("the TLS files cannot be used together", configure(chain?, key, roots))
    }
}

/// The URI and DNS names in the certificate that a client has proved to be its own.
pub(super) fn client_names(connection: &ServerConnection) -> Vec<String> {
    let leaf = connection.peer_certificates().and_then(<[_]>::first);
    let Some(Ok(leaf)) = leaf.map(EndEntityCert::try_from) else { return Vec::new() };
    leaf.valid_uri_names().chain(leaf.valid_dns_names()).map(str::to_owned).collect()
}

type Certificates = Vec<CertificateDer<'static>>;

fn certificates(files: &mut Files, path: &Path) -> Result<Certificates, Box<dyn Error>> {
    let found: Result<Certificates, _> =
        CertificateDer::pem_slice_iter(without_bom(&files.read(path)?)).collect();
    Ok(found.ok().filter(|found| !found.is_empty()).ok_or("holds no certificates in PEM")?)
}

fn configure(
    chain: Certificates,
    key: PrivateKeyDer<'static>,
    client_roots: Option<Certificates>,
) -> Result<ServerConfig, Box<dyn Error>> {
    let crypto = Arc::new(aws_lc_rs::default_provider());
    let verifier = match client_roots {
        Some(certificates) => {
            let mut roots = RootCertStore::empty();
            certificates.into_iter().try_for_each(|root| roots.add(root))?;
            WebPkiClientVerifier::builder_with_provider(roots.into(), crypto.clone()).build()?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let builder =
        ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions()?;
    let mut config = builder.with_client_cert_verifier(verifier).with_single_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}
