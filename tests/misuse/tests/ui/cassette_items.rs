use replay_runtime::cassette;

#[cassette]
struct NotAFunction;

impl NotAFunction {
    #[cassette]
    fn method(&self) {}
}

#[cassette]
async fn no_runtime() {}

#[cassette]
fn argument(_number: u32) {}

#[cassette]
fn generic<T>() {}

#[cassette]
unsafe fn not_safe() {}

#[cassette("one")]
#[cassette("two")]
fn twice() {}

// The items are still there, so no second error follows from the first.
fn main() {
    NotAFunction.method();
    argument(1);
    twice();
}
