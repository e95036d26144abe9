//! Any file is refused, or gives records that can all be read back and stored.

#![no_main]

use std::io::Write;

use spinslip_fuzz::assert_storable;
use spinslip_fuzz::formats::{Options, Record, read};
use spinslip_fuzz::model::CoverChoice;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    // A zone whose clock skips and repeats an hour.
    let options = Options {
        time_zone: Some(chrono_tz::Europe::Oslo),
        account_zone: chrono_tz::UTC,
        date_order: None,
        include_private: false,
    };
    for parsed in read(&file, options, &|_| {}).unwrap_or_default() {
        let announced = parsed.records;
        let records: Vec<_> = parsed.into_records().unwrap().map(Result::unwrap).collect();
        assert_eq!(records.len() as u64, announced);
        for (record, _) in records {
            match record {
                Record::Play(stored) => assert_storable(&stored.play),
                Record::SongStat(stat) => assert_storable(&stat),
                Record::Deletion(deletion) => assert!(!deletion.source.contains('\0')),
                Record::Sender(sender) => assert!(!(sender.id + &sender.label).contains('\0')),
                Record::Correction(stored) => assert!(stored.correction.check().is_ok()),
                Record::OldMatch(old) => assert!(!old.source.contains('\0')),
                Record::Cover(CoverChoice { name, .. }) => assert_storable(&name),
                Record::Love(love) => assert_storable(&love),
                Record::Dismissal(_) => {}
            }
        }
    }
});
