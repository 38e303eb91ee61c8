//! Each way to write an asynchronous method.

use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use replay_runtime::{InCassette, replayable};
use tokio::task::yield_now;

use super::{in_both_modes, real};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(future)
}

#[replayable]
trait Native {
    async fn add(&mut self, more: u32);
    fn opaque(&self, more: &u32) -> impl Future<Output = u32> + Send;
    fn boxed<'a>(&'a self, text: &'a str) -> BoxFuture<'a, String>;
    async fn total(self) -> u32;
}

impl Native for u32 {
    async fn add(&mut self, more: u32) {
        yield_now().await;
        *self = self.checked_add(more).expect("too much");
    }

    async fn opaque(&self, more: &u32) -> u32 {
        self + more
    }

    fn boxed<'a>(&'a self, text: &'a str) -> BoxFuture<'a, String> {
        async move { format!("{self} {text}") }.boxed()
    }

    async fn total(self) -> u32 {
        self
    }
}

#[test]
fn async_fn_impl_future_and_boxed_futures_replay() {
    let (result, _) = in_both_modes(|| {
        let mut number = ReplayableNative::new(real(1));
        let task = async move {
            number.add(2).await;
            (
                number.opaque(&1).await,
                number.boxed("up").await,
                number.total().await,
            )
        };
        block_on(async { tokio::spawn(task.in_cassette()).await.unwrap() })
    });
    assert_eq!(result, (4, "3 up".into(), 3));
}

#[test]
fn an_async_builder_runs_once_even_if_its_first_caller_gives_up() {
    static BUILDS: AtomicU32 = AtomicU32::new(0);
    let (sums, _) = in_both_modes(|| {
        let number = ReplayableNative::new_async(async {
            BUILDS.fetch_add(1, Ordering::Relaxed);
            yield_now().await;
            10
        });
        block_on(async {
            assert_eq!(number.opaque(&0).now_or_never(), None);
            join_all([&1, &2].map(|more| number.opaque(more))).await
        })
    });
    assert_eq!((sums, BUILDS.load(Ordering::Relaxed)), (vec![11, 12], 1));
}

#[test]
fn a_panic_of_the_real_value_replays_with_its_message() {
    let (message, _) = in_both_modes(|| {
        let mut number = ReplayableNative::new(real(u32::MAX));
        let panic = block_on(AssertUnwindSafe(number.add(1)).catch_unwind()).unwrap_err();
        *panic.downcast::<String>().unwrap()
    });
    assert_eq!(message, "too much");
}

#[replayable]
#[async_trait]
trait Above {
    async fn append(&mut self, text: &str) -> usize;
    async fn first(&self) -> Option<char>;
}

#[async_trait]
#[replayable(error_from = std::io::Error::other)]
trait Below: Send + Sync {
    #[replayable(skip(_context))]
    async fn number(&self, radix: u32, _context: &std::time::Instant) -> std::io::Result<u32>;
}

#[replayable]
#[async_trait(?Send)]
trait Local {
    async fn length(&self) -> usize;
}

#[async_trait]
impl Above for String {
    async fn append(&mut self, text: &str) -> usize {
        self.push_str(text);
        self.len()
    }

    async fn first(&self) -> Option<char> {
        self.chars().next()
    }
}

#[async_trait]
impl Below for String {
    async fn number(&self, radix: u32, _: &std::time::Instant) -> std::io::Result<u32> {
        u32::from_str_radix(self, radix).map_err(std::io::Error::other)
    }
}

#[async_trait(?Send)]
impl Local for Rc<str> {
    async fn length(&self) -> usize {
        self.len()
    }
}

#[test]
fn async_trait_works_on_either_side_and_behind_dyn() {
    let (result, _) = in_both_modes(|| {
        let mut above: Box<dyn Above> = Box::new(ReplayableAbove::new(real("a".to_owned())));
        let below: Box<dyn Below> = Box::new(ReplayableBelow::new(real("ff".to_owned())));
        let local: Box<dyn Local> = Box::new(ReplayableLocal::new(|| Rc::from("abc")));
        let now = std::time::Instant::now();
        block_on(async {
            let numbers = (
                below.number(16, &now).await.ok(),
                below.number(10, &now).await.ok(),
            );
            (
                above.append("b").await,
                above.first().await,
                numbers,
                local.length().await,
            )
        })
    });
    assert_eq!(result, (2, Some('a'), (Some(255), None), 3));
}
