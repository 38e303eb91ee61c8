//! Servers that are known by their variables, and their logins.

use redis::{Client, Commands, ErrorKind, RedisResult};
use replay_runtime::cassette;

use super::{variable, vary};

fn address(url: &str) -> &str {
    url.rsplit_once('@').unwrap().1
}

#[cassette("redis/two_servers")]
#[test]
#[ignore]
fn two_servers() -> RedisResult<()> {
    let (cache, queue) = (variable("CACHE_URL"), variable("QUEUE_URL"));
    let anonymous = format!("redis://{}", address(&cache));
    let () = Client::open(vary("login", &*cache, &anonymous))?.set("tea", 250)?;
    let price: Option<u32> = Client::open(vary("server", &*queue, &cache))?.get("tea")?;
    assert_eq!(price, None);
    Ok(())
}

#[cassette("redis/wrong_password")]
#[test]
#[ignore]
fn wrong_password() -> RedisResult<()> {
    let url = variable("CACHE_URL");
    let stranger = Client::open(format!("redis://:not-the-password-7@{}", address(&url)))?;
    let error = stranger.get_connection().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::AuthenticationFailed);
    assert_eq!(Client::open(url)?.get("milk"), Ok(None::<u32>));
    Ok(())
}
