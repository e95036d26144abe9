//! Cutting a table into rows, so that a quote left open costs its own line and no other.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::ops::Range;

use csv::{ByteRecord, Reader, ReaderBuilder};

/// A quote that has not been closed within this many lines never will be.
const MAX_LINES_IN_A_ROW: usize = 100;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub quoted: bool,
}

pub struct Rows<R> {
    /// R writes a missing value as `NA`, and that text as `"NA"`.
    pub columns_with_bare_na: Range<usize>,
    pub has_blanked_na: bool,
    input: R,
    dialect: Dialect,
    /// Lines that were read in search of a closing quote.
    ahead: VecDeque<Vec<u8>>,
    lines_taken: u64,
    lacks_last_line_end: bool,
    /// Given one whole row at a time.
    parser: Reader<VecDeque<u8>>,
}

impl<R: BufRead> Rows<R> {
    pub fn new(input: R, dialect: Dialect) -> Self {
        let parser = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.separator)
            .quoting(dialect.quoted)
            .from_reader(VecDeque::new());
        Self {
            columns_with_bare_na: 0..0,
            has_blanked_na: false,
            input,
            dialect,
            ahead: VecDeque::new(),
            lines_taken: 0,
            lacks_last_line_end: false,
            parser,
        }
    }

    /// Returns the line that the row starts on. A line with an open quote is a row of one cell.
    pub fn read(&mut self, row: &mut ByteRecord) -> io::Result<Option<u64>> {
        loop {
            if self.ahead.is_empty() && !self.read_line()? {
                return Ok(None);
            }
            let (first_line, length) = (self.lines_taken + 1, self.lines_in_row()?);
            self.lines_taken += length.unwrap_or(1) as u64;
            match length {
                Some(_) if self.ahead[0].trim_ascii().is_empty() => {
                    self.ahead.pop_front();
                    continue;
                }
                Some(length) => {
                    let text = Vec::from_iter(self.ahead.drain(..length)).concat();
                    if !self.parse(&text, row)? {
                        return Err(io::Error::other(format!("line {first_line} is unreadable")));
                    }
                    if !self.columns_with_bare_na.is_empty() && row.iter().any(is_na) {
                        *row = self.without_bare_na(text, row)?;
                    }
                }
                None => *row = self.ahead.drain(..1).collect(),
            }
            return Ok(Some(first_line));
        }
    }

    /// Whether the text stopped in the row that was just read, without ending its line.
    pub fn stopped_in_row(&self) -> bool {
        self.lacks_last_line_end && self.ahead.is_empty()
    }

    fn parse(&mut self, text: &[u8], row: &mut ByteRecord) -> io::Result<bool> {
        self.parser.get_mut().extend(text);
        Ok(self.parser.read_byte_record(row)?)
    }

    /// The parser does not say which cells were quoted. So the row is parsed again with each quoted
    /// `NA` respelt, and those that are left were bare.
    fn without_bare_na(&mut self, mut text: Vec<u8>, row: &ByteRecord) -> io::Result<ByteRecord> {
        for start in 0..text.len() {
            if text[start..].starts_with(b"\"NA") {
                text[start + 1] = b'n';
            }
        }
        let mut respelt = ByteRecord::new();
        self.parse(&text, &mut respelt)?;
        let is_missing = |column| {
            self.columns_with_bare_na.contains(&column) && respelt.get(column).is_some_and(is_na)
        };
        self.has_blanked_na |= (0..row.len()).any(is_missing);
        let cells = row.iter().enumerate();
        Ok(cells.map(|(column, cell)| if is_missing(column) { &[] } else { cell }).collect())
    }

    /// `None` if the first line leaves a quote open that no later one closes.
    fn lines_in_row(&mut self) -> io::Result<Option<usize>> {
        for index in 0..MAX_LINES_IN_A_ROW {
            if index == self.ahead.len() && !self.read_line()? {
                break;
            }
            match self.dialect.ends_in_quotes(&self.ahead[index], index > 0) {
                Some(true) => {}
                Some(false) => return Ok(Some(index + 1)),
                None => break,
            }
        }
        Ok(None)
    }

    /// A line ends with LF, CRLF or CR, and is kept with LF.
    fn read_line(&mut self) -> io::Result<bool> {
        let mut line = Vec::new();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() && line.is_empty() {
                return Ok(false);
            }
            let length = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (length, size) = (length.unwrap_or(buffer.len()), buffer.len());
            let end = buffer.get(length).copied();
            line.extend_from_slice(&buffer[..length]);
            self.input.consume(size.min(length + 1));
            if end == Some(b'\r') && self.input.fill_buf()?.starts_with(b"\n") {
                self.input.consume(1);
            }
            if end.is_some() || size == 0 {
                self.lacks_last_line_end = end.is_none();
                line.push(b'\n');
                self.ahead.push_back(line);
                return Ok(true);
            }
        }
    }
}

fn is_na(cell: &[u8]) -> bool {
    cell.trim_ascii() == b"NA"
}

impl Dialect {
    /// `None` if the quote that would close a cell from an earlier line is not at a cell's end.
    fn ends_in_quotes(self, line: &[u8], mut is_carried: bool) -> Option<bool> {
        if !self.quoted || !line.contains(&b'"') {
            return Some(is_carried);
        }
        let (mut is_open, mut starts_cell) = (is_carried, true);
        let mut bytes = line.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            if !is_open {
                is_open = starts_cell && byte == b'"';
            } else if byte == b'"' && bytes.next_if_eq(&b'"').is_none() {
                if is_carried && ![self.separator, b'\n'].contains(bytes.peek()?) {
                    return None;
                }
                (is_open, is_carried) = (false, false);
            }
            starts_cell = byte == self.separator;
        }
        Some(is_open)
    }
}
