use replay_runtime::cassette;

fn wrong(number: u32) -> u32 {
    number
}

#[cassette(configure = wrong)]
fn configure_type() {}

#[cassette(configure = absent)]
fn configure_name() {}

#[cassette]
fn not_a_termination() -> u32 {
    1
}

fn main() {}
