//! One measurement, in this process.

use std::net::SocketAddr;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, Method, Request, StatusCode};
use tokio::runtime::Runtime;

use crate::scenario::{Scenario, TESTS, Work};
use crate::tool::Tool;
use crate::tools::{self, Session, Setup};
use crate::{api, cargo, upstream};

/// The result of one measurement.
#[derive(Clone, Copy)]
pub struct Sample {
    pub time: Duration,
    /// The process's peak resident memory; 0 where the system doesn't tell.
    pub peak_bytes: u64,
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.time.as_nanos(), self.peak_bytes)
    }
}

impl FromStr for Sample {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (nanos, bytes) = text
            .trim()
            .split_once(' ')
            .context("expected nanoseconds and bytes")?;
        Ok(Sample {
            time: Duration::from_nanos(nanos.parse()?),
            peak_bytes: bytes.parse()?,
        })
    }
}

/// Has `tool` record the cassette that it replays in `scenario`.
pub fn prepare(scenario: Scenario, tool: Tool) -> Result<()> {
    let cassette = prepared_cassette(scenario, tool)?;
    if matches!(tool, Tool::ClientHttp | Tool::ClientHttps) {
        return tools::write_cassette(&cassette, scenario, tool.scheme());
    }
    let scenario = Scenario {
        work: Work::Record,
        ..scenario
    };
    let trial = Trial {
        scenario,
        tool,
        cassette: &cassette,
        upstream: Some(upstream::start(scenario.shape)?),
    };
    if tool != Tool::Cassetter {
        return trial.time(0..scenario.calls).map(drop);
    }
    // cassetter rewrites its file after each call, so a long recording is made a call at a time.
    let record_one = |call: usize| -> Result<String> {
        trial.time(call..call + 1)?;
        Ok(fs::read_to_string(&cassette)?)
    };
    let parts: Vec<String> = (0..scenario.calls).map(record_one).collect::<Result<_>>()?;
    Ok(fs::write(&cassette, tools::join_cassettes(&parts)?)?)
}

pub fn measure(scenario: Scenario, tool: Tool) -> Result<Sample> {
    let time = match scenario.work {
        Work::Record => time_recording(scenario, tool)?,
        _ => time_replay(scenario, tool)?,
    };
    Ok(Sample {
        time,
        peak_bytes: peak_bytes().unwrap_or(0),
    })
}

fn time_recording(scenario: Scenario, tool: Tool) -> Result<Duration> {
    let folder = tempfile::tempdir_in(cargo::data_dir()?)?;
    let cassette = folder.path().join(format!("recorded.{}", tool.extension()));
    let trial = Trial {
        scenario,
        tool,
        cassette: &cassette,
        upstream: Some(upstream::start(scenario.shape)?),
    };
    let time = trial.time(0..scenario.calls)?;
    if tool != Tool::Floor {
        let least = (scenario.calls * scenario.shape.body(0).len()) as u64;
        ensure!(
            fs::metadata(&cassette)?.len() > least,
            "the cassette lacks entries"
        );
    }
    Ok(time)
}

fn time_replay(scenario: Scenario, tool: Tool) -> Result<Duration> {
    let cassette = prepared_cassette(scenario, tool)?;
    ensure!(
        tool == Tool::Floor || cassette.exists(),
        "run `prepare {} {}` first",
        scenario.name,
        tool.name()
    );
    let trial = Trial {
        scenario,
        tool,
        cassette: &cassette,
        upstream: None,
    };
    let first = trial.time(0..scenario.calls)?;
    match scenario.work {
        Work::Tests => (0..TESTS).map(|_| trial.time(0..scenario.calls)).sum(),
        _ => Ok(first),
    }
}

fn prepared_cassette(scenario: Scenario, tool: Tool) -> Result<PathBuf> {
    Ok(cargo::data_dir()?.join(format!(
        "{}-{:?}-{}.{}",
        tool.name(),
        scenario.shape,
        scenario.calls,
        tool.extension()
    )))
}

fn peak_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    let kib: u64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kib << 10)
}

/// One tool at work on one cassette.
struct Trial<'a> {
    scenario: Scenario,
    tool: Tool,
    cassette: &'a Path,
    upstream: Option<SocketAddr>,
}

impl Trial<'_> {
    fn time(&self, calls: Range<usize>) -> Result<Duration> {
        if self.upstream.is_some() && self.cassette.exists() {
            fs::remove_file(self.cassette)?;
        }
        let client = Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .dns_resolver(OnlyUpstream(self.upstream))
            .build()?;
        let setup = Setup {
            scenario: self.scenario,
            client,
            cassette: self.cassette,
            upstream: self.upstream,
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        self.timed(&runtime, setup, calls)
    }

    /// The time from opening the cassette to the end of the test, less that of `check_answer`.
    #[inline(never)] // A profiler can count from here.
    fn timed(&self, runtime: &Runtime, setup: Setup<'_>, calls: Range<usize>) -> Result<Duration> {
        runtime.block_on(async {
            let start = Instant::now();
            let session = tools::open(self.tool, setup).await?;
            let checking = match self.scenario.work {
                Work::Replay | Work::Record | Work::Tests => self.call_all(session, calls).await?,
                Work::Reversed => self.call_all(session, calls.rev()).await?,
                Work::Miss => self.miss_all(session, calls.end..calls.end + 1).await?,
                Work::Misses => self.miss_all(session, calls.end..2 * calls.end).await?,
            };
            Ok(start.elapsed() - checking)
        })
    }

    async fn call_all(
        &self,
        session: Box<dyn Session>,
        calls: impl Iterator<Item = usize>,
    ) -> Result<Duration> {
        let base_url = session.base_url();
        let headers = request_headers()?;
        let mut checking = Duration::ZERO;
        for call in calls {
            let response = session
                .send(self.request(&base_url, &headers, call)?)
                .await?;
            let status = response.status();
            let etag = response.headers().get("etag").cloned();
            let body = response.bytes().await?;

            let start = Instant::now();
            self.check_answer(call, status, etag, &body)?;
            checking += start.elapsed();
        }
        session.finish().await?;
        Ok(checking)
    }

    #[inline(never)]
    fn check_answer(
        &self,
        call: usize,
        status: StatusCode,
        etag: Option<HeaderValue>,
        body: &[u8],
    ) -> Result<()> {
        let answer = if self.tool == Tool::Floor && self.upstream.is_none() {
            0
        } else {
            call
        };
        ensure!(
            status == StatusCode::OK,
            "call {call} got {status}: {}",
            String::from_utf8_lossy(body)
        );
        ensure!(
            etag.is_some_and(|etag| etag == api::etag(answer)),
            "call {call} got the wrong etag"
        );
        ensure!(
            self.scenario.shape.is_body(answer, body),
            "call {call} got the wrong body"
        );
        Ok(())
    }

    /// Gives the time to leave out, which is none.
    async fn miss_all(&self, session: Box<dyn Session>, calls: Range<usize>) -> Result<Duration> {
        let path = self.scenario.shape.path(calls.start);
        for call in calls {
            self.miss(&*session, call).await?;
        }
        let verdict = session.finish().await.err();
        let verdict = verdict.context("the test passed after a miss")?;
        ensure!(
            verdict.to_string().contains(&path),
            "the verdict doesn't name the call"
        );
        Ok(Duration::ZERO)
    }

    async fn miss(&self, session: &dyn Session, call: usize) -> Result<()> {
        let response = session
            .send(self.request(&session.base_url(), &request_headers()?, call)?)
            .await?;
        ensure!(
            response
                .headers()
                .get("x-cassette-error")
                .is_some_and(|kind| kind == "miss"),
            "expected a miss"
        );
        let path = self.scenario.shape.path(call);
        ensure!(
            response.text().await?.contains(&path),
            "the 500 doesn't name the call"
        );
        Ok(())
    }

    fn request(&self, base_url: &str, headers: &HeaderMap, call: usize) -> Result<Request> {
        let mut request = Request::new(
            Method::GET,
            format!("{base_url}{}", self.scenario.shape.path(call)).parse()?,
        );
        *request.headers_mut() = headers.clone();
        if let Some(body) = self.scenario.shape.upload(call) {
            let json = HeaderValue::from_static("application/json");
            request.headers_mut().insert("content-type", json);
            *request.method_mut() = Method::POST;
            *request.body_mut() = Some(body.into());
        }
        Ok(request)
    }
}

fn request_headers() -> Result<HeaderMap> {
    api::request_headers()
        .into_iter()
        .map(|(name, value)| Ok((name.parse()?, value.parse()?)))
        .collect()
}

/// Sends the API's host to the loopback server, or nowhere in replay.
struct OnlyUpstream(Option<SocketAddr>);

impl Resolve for OnlyUpstream {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.into_iter());
        Box::pin(async { Ok(addresses) })
    }
}
