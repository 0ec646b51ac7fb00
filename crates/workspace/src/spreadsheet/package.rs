//! A workbook's zip archive, and the XML parts in it.

use std::{
    io::{self, Cursor, Read},
    str::FromStr,
};

use avalanche_ai_types::Result;
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};
use zip::ZipArchive;

use super::{too_large, unreadable};

const MAX_UNPACKED_BYTES: u64 = 32 << 20;
const MAX_PARTS: usize = 1000;

/// An archive that is known to unpack to a bounded size.
pub(super) struct Package<'a> {
    bytes: &'a [u8],
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// What may still be read, since many sheets can name one part.
    unread: u64,
}

impl<'a> Package<'a> {
    /// Unpacks every part once, since the sizes that an archive declares may be false.
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
        if zip.len() > MAX_PARTS {
            return Err(too_large(&format!("has more than {MAX_PARTS} parts")));
        }
        let mut left = MAX_UNPACKED_BYTES;
        for index in 0..zip.len() {
            let part = zip.by_index(index).map_err(unreadable)?;
            let size = io::copy(&mut part.take(left + 1), &mut io::sink()).map_err(unreadable)?;
            spend(&mut left, size)?;
        }
        Ok(Self { bytes, zip, unread: MAX_UNPACKED_BYTES })
    }

    pub(super) fn reader(&self) -> Cursor<&'a [u8]> {
        Cursor::new(self.bytes)
    }

    pub(super) fn has(&self, part: &str) -> bool {
        self.zip.index_for_name(part).is_some()
    }

    /// Hands each event of a part to `visit`. An empty element has a start and an end.
    pub(super) fn walk(
        &mut self,
        part: &str,
        mut visit: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let file = self.zip.by_name(part).map_err(|_| unreadable(format!("it has no {part}")))?;
        let xml = io::read_to_string(file).map_err(unreadable)?;
        spend(&mut self.unread, xml.len() as u64)?;
        let mut reader = Reader::from_str(&xml);
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event().map_err(unreadable)? {
                Event::Eof => return Ok(()),
                event => visit(event)?,
            }
        }
    }
}

fn spend(left: &mut u64, bytes: u64) -> Result<()> {
    let refusal = || too_large(&format!("unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20));
    *left = left.checked_sub(bytes).ok_or_else(refusal)?;
    Ok(())
}

/// The attribute with this name in any namespace, if it is a `T`.
pub(super) fn attribute<T: FromStr>(element: &BytesStart, name: &str) -> Option<T> {
    let mut attributes = element.attributes();
    let mut attributes = attributes.with_checks(false).flatten();
    attributes.find(|it| it.key.local_name().as_ref() == name)?.value.parse().ok()
}
