//! Lua scripts.

use redis::{RedisResult, Script, cmd};
use replay_runtime::cassette;

use super::client;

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
