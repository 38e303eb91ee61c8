//! A test that does what `STEPS` says, such as `GET /a, POST /b, panic`.

use std::error::Error;
use std::io::{self, Write};

use futures_util::future::try_join_all;
use replay_runtime::cassette;

use super::url;

type Result = std::result::Result<(), Box<dyn Error>>;

#[cassette("script")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn takes_its_steps() -> Result {
    take_steps().await
}

pub async fn take_steps() -> Result {
    let client = replay_runtime::http::client();
    for step in std::env::var("STEPS")?.split_terminator(", ") {
        match step.split_once(' ').unwrap_or((step, "")) {
            ("panic", _) => panic!("the test's own panic"),
            ("fail", _) => return Err("the test's own error".into()),
            ("hang", _) => {
                say("hanging")?;
                // Ends with the parent, should that fail to kill us.
                io::stdin().read_line(&mut String::new())?;
                return Err("not killed".into());
            }
            ("wait", _) => {
                say("waiting")?;
                io::stdin().read_line(&mut String::new())?;
            }
            ("try", call) => drop(send(&client, call).await),
            ("join", calls) => {
                drop(try_join_all(calls.split(" & ").map(|call| send(&client, call))).await?)
            }
            _ => send(&client, step).await?,
        }
    }
    Ok(())
}

async fn send(client: &reqwest::Client, call: &str) -> Result {
    let (method, path) = call.split_once(' ').ok_or("expected a method and a path")?;
    let response = client.request(method.parse()?, url(path)).send().await?;
    let (status, body) = (response.status().as_u16(), response.text().await?);
    say(&format!(
        "{call} gave {status} {}",
        if status == 500 { "" } else { &body }
    ))
}

fn say(line: &str) -> Result {
    Ok(writeln!(io::stdout(), "\n{line}")?)
}
