//! moto, which speaks EC2 and STS with offerings recorded from AWS.

use std::process::{Command, Stdio};

use crate::process::{Process, eventually, free_port};

pub struct Moto {
    pub url: String,
    _server: Process,
}

impl Moto {
    pub async fn start() -> Self {
        let port = free_port().to_string();
        let mut command = Command::new("moto_server");
        command.args(["-H", "127.0.0.1", "-p", &port]).env("AWS_EC2_METADATA_DISABLED", "true");
        // Loading its machine images takes seconds for each region, and no call here needs them.
        command.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
        let server = Process::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));

        // The first call to EC2 loads its data, which can take longer than a provider waits.
        let url = format!("http://127.0.0.1:{port}");
        let scope = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0";
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let call = client
            .get(format!("{url}/?Action=DescribeInstanceTypeOfferings&Version=2016-11-15"))
            .header("authorization", scope);
        eventually("moto", async || call.try_clone().unwrap().send().await.ok()).await;
        Self { url, _server: server }
    }
}
