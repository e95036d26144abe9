//! A reader that knows its line, and stops at a row too long to hold in memory.

use std::cell::Cell;
use std::io::{self, Read};

pub struct Meter {
    newlines: Cell<u64>,
    row_bytes: Cell<u64>,
    max_row_bytes: u64,
}

pub struct Metered<'a, R> {
    reader: R,
    meter: &'a Meter,
}

impl Meter {
    pub fn new(max_row_bytes: u64) -> Self {
        Self { newlines: Cell::new(0), row_bytes: Cell::new(0), max_row_bytes }
    }

    pub fn watch<R: Read>(&self, reader: R) -> Metered<'_, R> {
        Metered { reader, meter: self }
    }

    pub fn line(&self) -> u64 {
        self.newlines.get() + 1
    }

    pub fn start_row(&self) {
        self.row_bytes.set(0);
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let newlines = buffer[..length].iter().filter(|byte| **byte == b'\n').count();
        self.meter.newlines.update(|before| before + newlines as u64);
        self.meter.row_bytes.update(|before| before + length as u64);
        if self.meter.row_bytes.get() > self.meter.max_row_bytes {
            return Err(io::Error::other(format!(
                "a row is over {} MiB",
                self.meter.max_row_bytes >> 20
            )));
        }
        Ok(length)
    }
}
