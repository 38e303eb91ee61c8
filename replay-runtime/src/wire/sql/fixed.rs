//! Reading the fields of a message that have a fixed size.
//!
//! `bytes` has such methods only from 1.10 on, and we don't make a project update it.

use bytes::Buf;

use crate::wire::connection::Malformed;

/// Takes fields from the front of a message.
pub(crate) trait FixedFields: Buf {
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        if self.remaining() < N {
            return Err(Malformed::new("it ends in the middle of a field"));
        }
        let mut field = [0; N];
        self.copy_to_slice(&mut field);
        Ok(field)
    }

    fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }
}

impl<B: Buf> FixedFields for B {}
