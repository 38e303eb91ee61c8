//! The figures and the targets, as Markdown tables.

use std::collections::BTreeMap;

use clap::ValueEnum;

use crate::cargo::Profile::{self, Dev, Release};
use crate::measure::Sample;
use crate::scenario::{EVERY_TOOL, OUR_ADAPTERS, Scenario, TESTS};
use crate::tool::Tool::{self, Ours, ReqwestVcr};

/// The median sample of each profile, scenario and tool.
pub type Results = BTreeMap<(Profile, &'static str, Tool), Sample>;

const MIB: f64 = (1 << 20) as f64;

/// Our time in a scenario may be at most so many times that of a tool in a scenario.
const TIME_TARGETS: &[(Profile, &str, Tool, &str, f64)] = &[
    (Dev, "replay-1k", ReqwestVcr, "replay-1k", 0.5),
    (Dev, "reversed-1k", ReqwestVcr, "replay-1k", 0.5),
    (Release, "replay-1k", ReqwestVcr, "replay-1k", 1.0),
    (Release, "reversed-1k", ReqwestVcr, "replay-1k", 1.0),
    (Dev, "replay-10", ReqwestVcr, "replay-10", 1.0),
    (Release, "replay-10", ReqwestVcr, "replay-10", 1.0),
    (Dev, "record-1k", ReqwestVcr, "record-1k", 1.5),
    (Dev, "body-20mib", ReqwestVcr, "body-20mib", 1.0),
    (Release, "body-20mib", ReqwestVcr, "body-20mib", 1.0),
    (Dev, "miss-10k", Ours, "replay-10k", 2.0),
    (Dev, "misses-1k", Ours, "misses-100", 12.0),
];

/// Each step may take at most 12 times the time and memory of the one before.
const TENFOLD_STEPS: &[[&str; 3]] = &[
    ["replay-1k", "replay-10k", "replay-100k"],
    ["one-key-1k", "one-key-10k", "one-key-100k"],
    ["record-1k", "record-10k", "record-100k"],
    [
        "record-one-key-1k",
        "record-one-key-10k",
        "record-one-key-100k",
    ],
];

pub fn print(results: &Results) {
    print_figures(results);
    println!();
    print_adapter_costs(results);
    println!();
    print_head(&["Profile", "Ours", "Ratio", "At most", "Target"]);
    print_time_targets(results);
    for profile in [Dev, Release] {
        print_scale_targets(results, profile);
    }
}

pub fn print_head(columns: &[&str]) {
    println!(
        "| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

fn print_figures(results: &Results) {
    let tools = EVERY_TOOL;
    let columns: Vec<&str> = ["Profile", "Scenario"]
        .into_iter()
        .chain(tools.iter().map(|tool| tool.name()))
        .collect();
    print_head(&columns);
    for profile in [Dev, Release] {
        for scenario in Scenario::value_variants()
            .iter()
            .filter(|scenario| scenario.tools != OUR_ADAPTERS)
        {
            let cell = |&tool: &Tool| {
                results
                    .get(&(profile, scenario.name, tool))
                    .map_or_else(String::new, describe)
            };
            let cells: Vec<String> = tools.iter().map(cell).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                println!(
                    "| {} | {} | {} |",
                    profile.name(),
                    scenario.name,
                    cells.join(" | ")
                );
            }
        }
    }
}

fn print_adapter_costs(results: &Results) {
    print_head(&[
        "Profile",
        "Adapter",
        "First test of a process, one call",
        "Each further test",
        "Each request",
    ]);
    for profile in [Dev, Release] {
        for &tool in OUR_ADAPTERS {
            let cells = [
                ("adapter-first-test", 1),
                ("adapter-100-tests", TESTS),
                ("adapter-1k", 1_000),
            ]
            .map(|(scenario, count)| {
                let sample = results.get(&(profile, scenario, tool));
                sample.map_or_else(String::new, |sample| format!("{:.2?}", sample.time / count))
            });
            if cells.iter().any(|cell| !cell.is_empty()) {
                println!(
                    "| {} | {} | {} |",
                    profile.name(),
                    tool.name(),
                    cells.join(" | ")
                );
            }
        }
    }
}

fn describe(sample: &Sample) -> String {
    let millis = sample.time.as_secs_f64() * 1e3;
    let decimals = match millis {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    let time = format!("{millis:.decimals$} ms");
    if sample.peak_bytes == 0 {
        time
    } else {
        format!("{time}, {:.0} MiB", sample.peak_bytes as f64 / MIB)
    }
}

fn print_time_targets(results: &Results) {
    for &(profile, scenario, tool, yardstick, most) in TIME_TARGETS {
        if let Some((ours, other)) = results
            .get(&(profile, scenario, Ours))
            .zip(results.get(&(profile, yardstick, tool)))
        {
            let what = format!("{scenario} time / {} {yardstick}", tool.name());
            print_target(profile, &what, ours.time.div_duration_f64(other.time), most);
        }
    }
}

fn print_scale_targets(results: &Results, profile: Profile) {
    let ours = |scenario: &'static str| results.get(&(profile, scenario, Ours));
    for step in TENFOLD_STEPS.iter().flat_map(|steps| steps.windows(2)) {
        let Some((small, large)) = ours(step[0]).zip(ours(step[1])) else {
            continue;
        };
        print_target(
            profile,
            &format!("{} time / {}", step[1], step[0]),
            large.time.div_duration_f64(small.time),
            12.0,
        );
        if small.peak_bytes > 0 {
            let growth = large.peak_bytes as f64 / small.peak_bytes as f64;
            print_target(
                profile,
                &format!("{} memory / {}", step[1], step[0]),
                growth,
                12.0,
            );
        }
    }
    if let Some(large) = ours("body-20mib").filter(|sample| sample.peak_bytes > 0) {
        print_target(
            profile,
            "body-20mib memory / the body",
            large.peak_bytes as f64 / (20.0 * MIB),
            3.0,
        );
        if let Some(idle) = results.get(&(profile, "replay-10", Tool::Floor)) {
            let added = large.peak_bytes.saturating_sub(idle.peak_bytes) as f64;
            print_target(
                profile,
                "the same, less an idle process",
                added / (20.0 * MIB),
                3.0,
            );
        }
    }
}

fn print_target(profile: Profile, what: &str, ratio: f64, most: f64) {
    println!(
        "| {} | {what} | {ratio:.2} | {most} | {} |",
        profile.name(),
        if ratio <= most { "met" } else { "MISSED" }
    );
}
