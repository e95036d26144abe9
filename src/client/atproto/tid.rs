//! A record key that sorts by time: 53 bits of microseconds, then 10 that tell machines apart.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

const DIGITS: &[u8; 32] = b"234567abcdefghijklmnopqrstuvwxyz";
const LENGTH: u32 = 13;
const CLOCK_BITS: u32 = 10;
const MAX_MICROS: i64 = (1 << 53) - 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tid(i64);

impl Tid {
    /// Only the low ten bits of `clock` count.
    pub fn new(micros: i64, clock: u16) -> Self {
        Self(micros.clamp(0, MAX_MICROS) << CLOCK_BITS | i64::from(clock % (1 << CLOCK_BITS)))
    }

    pub fn micros(self) -> i64 {
        self.0 >> CLOCK_BITS
    }
}

impl fmt::Display for Tid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit = |place: u32| char::from(DIGITS[(self.0 >> (5 * place) & 31) as usize]);
        (0..LENGTH).rev().try_for_each(|place| formatter.write_char(digit(place)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_spelt_as_the_protocol_says() {
        for (micros, clock, text) in [
            (0, 0, "2222222222222"),
            (1_767_225_600_000_000, 0, "3mbd3542k2222"),
            (1_767_225_600_000_000, u16::MAX, "3mbd3542k22zz"),
            (1_700_000_000_123_456, 42, "3ke6kg42cm23e"),
        ] {
            let key = Tid::new(micros, clock);
            assert_eq!((key.to_string().as_str(), key.micros()), (text, micros));
        }
    }
}
