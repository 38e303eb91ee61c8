//! What large bodies cost in time, memory and lines. It needs Linux, and `moto_server` on the path:
//! `cargo run --manifest-path benches/Cargo.toml --features large --bin large`.

mod download;
mod file_size;
mod s3;
mod usage;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use clap::{Parser, Subcommand};
use replay_runtime::Mode;

use self::usage::Usage;

/// Measures large bodies, each in a fresh process.
#[derive(Parser)]
struct Cli {
    /// Take one measurement in this process. Prints processor seconds and peak bytes
    #[command(subcommand)]
    measurement: Option<Measurement>,
}

/// The work of one process. Without a cassette, the library is not used.
#[derive(Subcommand)]
enum Measurement {
    /// Run object_store's `stream_get` test, and record it
    StreamGet {
        endpoint: String,
        cassette: Option<PathBuf>,
    },
    /// Read 100 MiB of short lines
    Download {
        media_type: String,
        mode: Mode,
        cassette: PathBuf,
    },
}

fn main() -> Result<()> {
    let Some(measurement) = Cli::parse().measurement else {
        return print_table();
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    match measurement {
        Measurement::StreamGet { endpoint, cassette } => {
            runtime.block_on(s3::stream_get(&endpoint, cassette.as_deref()))?;
        }
        Measurement::Download {
            media_type,
            mode,
            cassette,
        } => {
            runtime.block_on(download::run(&media_type, mode, &cassette))?;
        }
    }
    println!("{}", Usage::of_this_process()?);
    Ok(())
}

fn print_table() -> Result<()> {
    let folder = tempfile::tempdir_in(env::current_exe()?.with_file_name(""))?;
    println!("| Work | Result |\n|---|---|");
    file_size::print_rows()?;
    print_stream_get(&folder.path().join("s3.json"))?;
    print_downloads("text/plain", &folder.path().join("text.json"))?;
    print_downloads("application/x-ndjson", &folder.path().join("stream.json"))
}

fn print_stream_get(cassette: &Path) -> Result<()> {
    let plain = Usage::of_child(&["stream-get", s3::Moto::start()?.endpoint()])?;
    let path = cassette.to_string_lossy();
    let recording = Usage::of_child(&["stream-get", s3::Moto::start()?.endpoint(), &path])?;
    println!(
        "| Recording object_store's `stream_get` | {:.1} s, {:.1} times the plain run's {:.1} s; \
         a cassette of {} kB |",
        recording.seconds,
        recording.seconds / plain.seconds,
        plain.seconds,
        fs::metadata(cassette)?.len() / 1000
    );
    Ok(())
}

fn print_downloads(media_type: &str, cassette: &Path) -> Result<()> {
    let path = cassette.to_string_lossy();
    for (work, mode) in [
        ("Recording", "1"),
        ("Recording again", "1"),
        ("Replaying", "0"),
    ] {
        let usage = Usage::of_child(&["download", media_type, mode, &path])?;
        println!(
            "| {work} 100 MiB of short lines, `{media_type}` | {:.1} s, and memory of {:.2} times \
             the body |",
            usage.seconds,
            usage.peak_bytes / download::SIZE as f64
        );
    }
    Ok(())
}
