//! Lua scripts.

use redis::{Commands, RedisResult, Script, cmd};
use replay_runtime::cassette;

use super::client;

const RELEASE: &str = "
    if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
    return redis.call('DEL', KEYS[1])";

#[cassette(generated = ["$..nx.value"])]
#[test]
fn a_lock_is_released_with_its_random_token() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    let token: String = (0..22).map(|_| fastrand::alphanumeric()).collect();
    let mut lock = cmd("SET");
    lock.arg(&["lock", &token, "NX", "PX", "600000"]);
    assert!(lock.query(&mut redis)?);
    assert!(!lock.query(&mut redis)?);
    assert_eq!(redis.get::<_, String>("lock")?, token);

    let release = Script::new(RELEASE);
    assert!(!release.key("lock").arg("another").invoke(&mut redis)?);
    assert!(release.key("lock").arg(&token).invoke(&mut redis)?);
    Ok(())
}

#[cassette]
#[test]
fn a_script_that_is_unknown_or_does_not_compile_fails() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    let unknown = Script::new("return 'never loaded'");
    let error = cmd("EVALSHA")
        .arg(unknown.get_hash())
        .arg(0)
        .exec(&mut redis);
    assert_eq!(error.unwrap_err().code(), Some("NOSCRIPT"));

    let error = Script::new("retrun 1")
        .invoke::<()>(&mut redis)
        .unwrap_err();
    assert!(error.to_string().contains("compiling"), "{error}");
    Ok(())
}
