//! Feeds the readers mutations of real files, and lays out whatever they return.
//!
//! `cargo run -p stepmark-formats --example fuzz -- SECONDS SEED FOLDER`
//!
//! It mutates the JSON first, which reaches deep into a format, and sometimes the bytes. An input that
//! panics or is slow is saved in the temporary folder, and the exit status is 1.

use std::io::{Cursor, Read, Write};
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use stepmark_formats::{Found, Input, Source};
use zip::write::SimpleFileOptions;

const SLOW: Duration = Duration::from_secs(10);

/// Files, by name, each as its records. Several make a zip.
type Sample = Vec<(String, Vec<Value>)>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let usage = "usage: fuzz SECONDS SEED FOLDER";
    let [seconds, seed, folder] = &arguments[..] else { panic!("{usage}") };
    let mut rng = Rng::with_seed(seed.parse().expect(usage));
    let samples = samples(folder);
    assert!(!samples.is_empty(), "no JSON in {folder}");

    let end = Instant::now() + Duration::from_secs(seconds.parse().expect(usage));
    let (mut runs, mut trajectories, mut failures) = (0, 0, 0);
    while Instant::now() < end && failures < 20 {
        let bytes = mutated(samples[rng.usize(..samples.len())].clone(), &mut rng);
        let started = Instant::now();
        runs += 1;
        match std::panic::catch_unwind(|| read(bytes.clone())) {
            Ok(found) if started.elapsed() < SLOW => trajectories += found,
            _ => {
                let path = std::env::temp_dir().join(format!("stepmark-fuzz-{seed}-{runs}"));
                std::fs::write(&path, bytes).expect("cannot save the input");
                eprintln!("saved {}", path.display());
                failures += 1;
            }
        }
    }
    println!("{} samples, {runs} inputs, {trajectories} trajectories, {failures} failures", samples.len());
    ExitCode::from(u8::from(failures > 0))
}

fn read(bytes: Vec<u8>) -> usize {
    let input = Input { name: "fuzz".into(), source: Source::Stream(Box::new(Cursor::new(bytes))) };
    let mut trajectories = 0;
    stepmark_formats::read_input(input, &|_| (), &mut |found| {
        if let Found::Trajectory(trajectory) = found {
            stepmark_analysis::story::tell(trajectory.head, trajectory.spans);
            trajectories += 1;
        }
        ControlFlow::Continue(())
    });
    trajectories
}

fn samples(folder: &str) -> Vec<Sample> {
    let records = |bytes: &[u8]| {
        let records = serde_json::Deserializer::from_slice(bytes).into_iter().map_while(Result::ok);
        records.take(12).map(shrunk).collect::<Vec<_>>()
    };
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let sample = |bytes: Vec<u8>| -> Sample {
        let Ok(mut zip) = zip::ZipArchive::new(Cursor::new(&bytes)) else {
            return vec![(String::new(), records(&bytes))];
        };
        let entry = |index| {
            let (mut entry, mut bytes) = (zip.by_index(index).ok()?, Vec::new());
            entry.read_to_end(&mut bytes).ok()?;
            Some((entry.name().ok()?.into_owned(), records(&bytes)))
        };
        (0..8).filter_map(entry).collect()
    };
    let samples = files.filter_map(|file| std::fs::read(file.ok()?.path()).ok()).map(sample);
    samples.filter(|sample| sample.iter().any(|(_, records)| !records.is_empty())).collect()
}

/// Small inputs run faster, and have the same shapes.
fn shrunk(value: Value) -> Value {
    match value {
        Value::String(text) if !text.starts_with(['{', '[']) || text.len() > 2000 => {
            text.chars().take(60).collect::<String>().into()
        }
        Value::Array(items) => {
            let mut bytes = 0;
            let fits = |item: &Value| {
                let before = bytes;
                bytes += item.to_string().len();
                before < 12_000
            };
            items.into_iter().map(shrunk).take_while(fits).collect()
        }
        Value::Object(map) => map.into_iter().map(|(key, value)| (key, shrunk(value))).collect(),
        other => other,
    }
}

fn mutated(mut sample: Sample, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.usize(1..12) {
        let file = rng.usize(..sample.len());
        let mut records = Value::Array(std::mem::take(&mut sample[file].1));
        let donor = pick(&mut records, rng).clone();
        mutate(pick(&mut records, rng), donor, rng);
        sample[file].1 = if let Value::Array(records) = records { records } else { vec![records] };
    }
    let text = |records: &[Value]| records.iter().map(|record| format!("{record}\n")).collect::<String>();
    let mut bytes = match &sample[..] {
        [(_, records)] => text(records).into_bytes(),
        files => {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for (name, records) in files {
                zip.start_file(name, SimpleFileOptions::default()).unwrap();
                zip.write_all(text(records).as_bytes()).unwrap();
            }
            zip.finish().unwrap().into_inner()
        }
    };
    if rng.u8(..20) == 0 {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&bytes).unwrap();
        bytes = gzip.finish().unwrap();
    }
    while rng.u8(..5) == 0 && !bytes.is_empty() {
        let at = rng.usize(..bytes.len());
        match rng.u8(..3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = rng.u8(..),
            _ => bytes.insert(at, rng.choice(*b"{}[]\",:\\\n\0\xFF").unwrap()),
        }
    }
    bytes
}

/// A value somewhere inside `value`, more often a deep one.
fn pick<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let children = value.as_array().map(Vec::len).or(value.as_object().map(|map| map.len())).unwrap_or(0);
    if children == 0 || rng.u8(..10) == 0 {
        return value;
    }
    let at = rng.usize(..children);
    match value {
        Value::Array(items) => pick(&mut items[at], rng),
        Value::Object(map) => pick(map.values_mut().nth(at).unwrap(), rng),
        other => other,
    }
}

fn mutate(value: &mut Value, donor: Value, rng: &mut Rng) {
    match (rng.u8(..6), &mut *value) {
        (0, Value::Array(items)) => rng.shuffle(items),
        (1, Value::Array(items)) => items.extend(items.clone()),
        (0..2, Value::Object(map)) => map.retain(|_, _| rng.u8(..4) > 0),
        (2, _) => *value = donor,
        (3, _) => *value = value.to_string().into(),
        _ => {
            let odd = json!([
                null,
                true,
                0,
                -1,
                0.5,
                1e308,
                i64::MAX,
                i64::MIN,
                u64::MAX,
                "",
                "\0",
                "退款😀",
                "NaN",
                "9999-12-31T23:59:59Z",
                "1677-09-22T00:00:00Z",
                "../x.json",
                "attachment://x",
                [],
                {},
                [null],
                [[0, 9]],
                [{}]
            ]);
            *value = rng.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}
