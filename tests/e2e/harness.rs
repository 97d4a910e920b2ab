//! Runs the binary in a folder and an environment of its own.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpSocket;
use tonic::transport::Channel;
use zoneplan::api::planner_service_client::PlannerServiceClient;
use zoneplan_testkit::{Process, eventually};

pub(crate) const AWS_DISCOVERY: &str = "aws: {zonesDiscovery: true}";

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// `cargo test` builds the examples beside the binary.
pub(crate) fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_zoneplan")).with_file_name("examples").join(name)
}

pub(crate) struct Setup {
    folder: TempDir,
    pub(crate) program: PathBuf,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
    _closed: TcpSocket,
}

pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().expect("no signal ends it"),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self.out
    }
}

impl Setup {
    pub(crate) fn new() -> Self {
        // Until a test says otherwise, AWS is a port that is held here and refuses every connection.
        let closed = TcpSocket::new_v4().unwrap();
        closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("http://{}", closed.local_addr().unwrap());
        let given = std::env::var_os("ZONEPLAN_BENCH_BUILD");
        let program = given.map_or(env!("CARGO_BIN_EXE_zoneplan").into(), PathBuf::from);
        let setup = Self {
            folder: TempDir::new().unwrap(),
            program,
            arguments: vec![],
            environment: vec![],
            _closed: closed,
        };
        let setup = setup.env("AWS_EC2_METADATA_DISABLED", "true").env("AWS_ENDPOINT_URL", &url);
        setup.env("AWS_ACCESS_KEY_ID", "ambient").env("AWS_SECRET_ACCESS_KEY", "test")
    }

    /// The built-in snapshot, for an account that has its zone names.
    pub(crate) fn builtin() -> Self {
        Self::new().flags("--snapshot builtin")
    }

    /// Discovery on the EC2 at `url`.
    pub(crate) fn aws(url: &str) -> Self {
        Self::new().file("providers", AWS_DISCOVERY).env("AWS_ENDPOINT_URL", url)
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub(crate) fn flags(mut self, flags: &str) -> Self {
        self.arguments.extend(flags.split_whitespace().map(String::from));
        self
    }

    /// Writes the file of a flag, under the flag's name, and passes it.
    pub(crate) fn file(self, flag: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(flag, content);
        let flag = format!("--{flag}={flag}");
        if self.arguments.contains(&flag) { self } else { self.flags(&flag) }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path("draft"), content).unwrap();
        fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    /// Mounts a Secret with these AWS keys in the folder `name`.
    pub(crate) fn aws_secret(&self, name: &str, id: &str, key: &str) {
        self.write(&format!("{name}/accessKeyID"), id);
        self.write(&format!("{name}/secretAccessKey"), key);
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env_clear().env("HOME", self.folder.path());
        command.envs(self.environment.iter().cloned()).args(&self.arguments);
        command
    }

    pub(crate) fn run(&self, words: &str, input: &str) -> Outcome {
        tokio::task::block_in_place(|| {
            Outcome::of(self.command().args(words.split_whitespace()), input)
        })
    }

    pub(crate) async fn serve(self) -> Server {
        let log = File::create(self.path("log")).unwrap();
        let mut command = self.command();
        command
            .args(["--listen=127.0.0.1:0", "--ops-listen=127.0.0.1:0"])
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let mut server = Server {
            process: Process::spawn(&mut command),
            setup: self,
            address: String::new(),
            ops: String::new(),
        };
        let line = eventually("the server to listen", async || {
            assert!(server.process.0.try_wait().unwrap().is_none(), "{}", server.log());
            server.lines("Listening.").pop()
        })
        .await;
        [server.address, server.ops] =
            ["address", "ops_address"].map(|key| line[key].as_str().unwrap().to_owned());
        server
    }
}

pub(crate) struct Server {
    pub(crate) process: Process,
    pub(crate) setup: Setup,
    pub(crate) address: String,
    ops: String,
}

pub(crate) type Client = PlannerServiceClient<Channel>;

pub(crate) fn channel(address: &str) -> Channel {
    Channel::from_shared(format!("http://{address}")).unwrap().connect_lazy()
}

impl Server {
    pub(crate) fn client(&self) -> Client {
        Client::new(channel(&self.address))
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.setup.path("log")).unwrap()).into_owned()
    }

    /// The log's whole lines whose message holds `text`. Every line must be JSON.
    pub(crate) fn lines(&self, text: &str) -> Vec<Value> {
        let log = self.log();
        let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let lines = whole
            .map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("{log}")));
        lines.filter(|line| line["msg"].as_str().unwrap().contains(text)).collect()
    }

    pub(crate) async fn logged(&self, text: &str) -> Value {
        eventually(text, async || self.lines(text).pop()).await
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, String) {
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let response = client.get(format!("http://{}{path}", self.ops)).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    pub(crate) async fn metric(&self, series: &str) -> u64 {
        let (_, metrics) = self.get("/metrics").await;
        metrics
            .lines()
            .find_map(|line| {
                line.strip_prefix("zoneplan_")?.strip_prefix(series)?.trim().parse().ok()
            })
            .unwrap_or(0)
    }

    /// Ends the process, and gives back what is needed to start another.
    pub(crate) fn kill(self) -> Setup {
        drop(self.process);
        self.setup
    }

    pub(crate) fn terminate(&self) {
        Outcome::of(
            Command::new("sh").args(["-c", &format!("kill -TERM {}", self.process.0.id())]),
            "",
        )
        .success();
    }

    pub(crate) async fn exit(&mut self) -> ExitStatus {
        eventually("the server to exit", async || self.process.0.try_wait().unwrap()).await
    }
}
