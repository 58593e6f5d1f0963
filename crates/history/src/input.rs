//! A file of JSON records, as people save them.

use crate::{ReadError, json};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

/// Sessions with pictures reach tens of MB.
pub const MAX_LINE_BYTES: usize = 256 << 20;

pub struct Input {
    name: Arc<str>,
    reader: Box<dyn BufRead + Send>,
    pub warnings: Vec<String>,
}

/// One record and the line on which it starts.
pub struct Line {
    file: Arc<str>,
    pub number: usize,
    pub text: String,
}

impl Input {
    /// Opens a path, which may be `-` or end in `.xz`.
    pub fn open(path: &Path) -> Result<Input, ReadError> {
        if path == Path::new("-") {
            return Ok(Input::new("standard input", io::stdin()));
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        Ok(if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xz")) {
            Input::new(&name, liblzma::read::XzDecoder::new_multi_decoder(file))
        } else {
            Input::new(&name, file)
        })
    }

    pub fn new(name: &str, bytes: impl Read + Send + 'static) -> Input {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Input { name: name.into(), reader: Box::new(BufReader::with_capacity(1 << 16, text)), warnings: Vec::new() }
    }

    /// Every record: one to a line, laid out over many, or in a list. A last line that a crash cut off is left out.
    pub fn records(&mut self) -> Result<Vec<Line>, ReadError> {
        let (mut records, mut laid_out) = (Vec::new(), None::<Line>);
        for number in 1.. {
            let Some(line) = self.read_line(number)? else { break };
            let content = line.text.trim();
            match &mut laid_out {
                Some(rest) => rest.text += if line.is_filler() { "\n" } else { &line.text },
                None if line.is_filler() => {}
                None if content.starts_with('[') || content.ends_with(['{', '[', ',']) => laid_out = Some(line),
                None => records.push(line),
            }
        }
        records.extend(laid_out.into_iter().flat_map(Line::split));
        if records.is_empty() {
            self.warnings.push(format!("{}: there is no record in it", self.name));
        }
        let cut_off = |line: &Line| serde_json::from_str::<IgnoredAny>(line.text.trim_end()).is_err_and(|e| e.is_eof());
        if records.len() > 1
            && let Some(last) = records.pop_if(|last| cut_off(last))
        {
            self.warnings.push(format!("{}:{}: the last line is cut off and was skipped", self.name, last.number));
        }
        Ok(records)
    }

    pub(crate) fn read_line(&mut self, number: usize) -> Result<Option<Line>, ReadError> {
        let mut bytes = Vec::new();
        let mut limited = self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        let length = limited.read_until(b'\n', &mut bytes).map_err(|error| unreadable(&self.name, &error))?;
        let mut line = Line { file: self.name.clone(), number, text: String::new() };
        if length > MAX_LINE_BYTES {
            return Err(line.error("the line is longer than 256 MiB", "put one record on each line"));
        }
        line.text = match String::from_utf8(bytes) {
            Ok(text) => text,
            // The file ends inside a character, as it can after a crash.
            Err(error) if error.utf8_error().error_len().is_none() => String::from_utf8_lossy(error.as_bytes()).into(),
            Err(_) => return Err(line.error("the line is not UTF-8 text", "save the file as UTF-8")),
        };
        Ok((length > 0).then_some(line))
    }
}

impl Line {
    /// Blank, or a comment.
    pub(crate) fn is_filler(&self) -> bool {
        self.text.trim_start().chars().next().is_none_or(|first| matches!(first, '#' | '/'))
    }

    /// The values in this text, with a list's items in its place. What is not JSON stays as one, for `parse` to name.
    fn split(self) -> Vec<Line> {
        let mut values = serde_json::Deserializer::from_str(&self.text).into_iter::<&RawValue>();
        let mut texts = Vec::new();
        loop {
            let rest = self.text[values.byte_offset()..].trim_start();
            match values.next() {
                Some(Ok(value)) => {
                    let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
                    texts.extend(items.into_iter().map(RawValue::get));
                }
                Some(Err(_)) => break texts.push(rest),
                None => break,
            }
        }
        let (mut number, mut counted) = (self.number, 0);
        let line = |text: &str| {
            let start = text.as_ptr().addr() - self.text.as_ptr().addr();
            number += self.text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
            Line { file: self.file.clone(), number, text: text.into() }
        };
        texts.into_iter().map(line).collect()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ReadError> {
        json::parse(self.text.trim_end()).map_err(|error| {
            // Broken syntax can look like a wrong type before the parser gets to it.
            let error = json::parse::<IgnoredAny>(self.text.trim_end()).err().unwrap_or(error);
            let (field, cause) = (error.path().to_string(), error.inner());
            let message = cause.to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
            ReadError {
                place: format!("{}:{}:{}", self.file, self.number + cause.line().max(1) - 1, cause.column()),
                problem: match cause.is_data() && field != "." {
                    true => format!("`{field}`: {message}"),
                    false => message.to_owned(),
                },
                remedy: match cause.is_data() {
                    true => "mend that field, or remove the record",
                    false => "mend or remove that line; each line must be one whole JSON record",
                },
            }
        })
    }

    pub fn error(&self, problem: &str, remedy: &'static str) -> ReadError {
        ReadError { place: format!("{}:{}", self.file, self.number), problem: problem.into(), remedy }
    }
}

fn unreadable(name: &str, error: &io::Error) -> ReadError {
    let remedy = "check that the path names a whole, readable file";
    ReadError { place: name.into(), problem: format!("cannot be read: {error}"), remedy }
}
