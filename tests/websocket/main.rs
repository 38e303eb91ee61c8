//! WebSockets, through each adapter that has a socket.

#[path = "../support/mod.rs"]
mod support;

/// Makes a test for each way in, with and without TLS, out of each `async fn(Rig)` named.
macro_rules! through_each_way {
    ($($case:ident),+ $(,)?) => {
        $(mod $case {
            through_each_way!(@one $case server Server Plain);
            through_each_way!(@one $case proxy Proxy Plain);
            through_each_way!(@one $case proxy_with_tls Proxy Tls);
            through_each_way!(@one $case client_with_tls Client Tls);
        })+
    };
    (@one $case:ident $name:ident $way:ident $security:ident) => {
        #[test]
        fn $name() {
            let rig = crate::rig::Rig::new(crate::rig::Way::$way, crate::rig::Security::$security);
            crate::support::runtime::block_on(super::$case(rig));
        }
    };
}

mod rig;
mod service;
mod socket;

mod conversations;
mod endings;
mod faults;
mod frozen;
mod messages;
mod secrets;
