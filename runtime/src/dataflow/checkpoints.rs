//! Saves every worker's operators at one frontier, and loads them on any number of workers.

use super::Position;
use super::stage::Stage;
use crate::snapshot::{Reader, Result, Shard, Sharded, SnapshotError, Writer, envelope, file};
use crate::time::{Tick, Time};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};
use timely::worker::Worker;

/// Writes a stage's state, if it stands at this frontier.
type Save<T> = Box<dyn Fn(T, &mut Writer) -> Result<()>>;

/// A file's body, and how much of it has been read.
type Body = (Vec<u8>, usize);

/// One worker's part in a directory of checkpoints, which all workers must be able to read and write.
///
/// A *checkpoint* is a file from each worker, all saved at one frontier. It holds the effect of every event whose
/// position is before that frontier, and of no other. One that lacks a file does not count.
pub struct Checkpoints<T> {
    directory: PathBuf,
    shard: Shard,
    /// The frontier of the checkpoint being loaded, and its files.
    loading: Option<(T, Vec<Body>)>,
    stages: Vec<Save<T>>,
}

/// A checkpoint's frontier and number of workers.
type Name<T> = (T, usize);

fn file_name<T: Time>((frontier, workers): Name<T>, index: usize) -> String {
    format!("{}.{index}-of-{workers}.snapshot", frontier.to_tick().into().wrapping_sub(T::epoch().into()).cast_signed())
}

fn parse_name<T: Time>(name: &str) -> Option<Name<T>> {
    let (frontier, rest) = name.strip_suffix(".snapshot")?.split_once('.')?;
    let tick = frontier.parse::<i128>().ok()?.cast_unsigned().wrapping_add(T::epoch().into());
    let (index, workers) = rest.split_once("-of-")?;
    let parsed = (T::from_tick(Tick::narrow(tick))?, workers.parse().ok()?);
    index.parse().ok().filter(|&index| index < parsed.1 && file_name(parsed, index) == name).map(|_| parsed)
}

/// The files of each checkpoint, whole or not, oldest first.
fn list<T: Time>(directory: &Path) -> io::Result<BTreeMap<Name<T>, Vec<PathBuf>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_str().and_then(parse_name) {
            found.entry(name).or_default().push(entry.path());
        }
    }
    Ok(found)
}

fn latest_whole<T: Time>(found: &BTreeMap<Name<T>, Vec<PathBuf>>) -> Option<Name<T>> {
    found.iter().rev().find(|(name, files)| name.1 == files.len()).map(|(name, _)| *name)
}

impl<T: Position> Checkpoints<T> {
    /// Makes the directory if need be, and reads its latest whole checkpoint, if it has one.
    ///
    /// # Errors
    /// If the directory cannot be read, or a file of that checkpoint is damaged.
    pub fn open(directory: impl Into<PathBuf>, worker: &Worker) -> Result<Self> {
        let directory = directory.into();
        let found = fs::create_dir_all(&directory).and_then(|()| list::<T>(&directory));
        let latest = latest_whole(&found.map_err(|error| file::at(&directory, error.into()))?);
        let read = |name: Name<T>, index| {
            let path = directory.join(file_name(name, index));
            let body = fs::File::open(&path).map_err(SnapshotError::Io).and_then(envelope::read);
            let body = body.map_err(|error| file::at(&path, error))?;
            let mut reader = Reader::new(&body);
            reader.next_value().and_then(|_| reader.begin("worker"))?;
            let is_as_named =
                (reader.time::<T>()?, reader.number()?, reader.number()?) == (name.0, index as u64, name.1 as u64);
            crate::snapshot::check(is_as_named, "a file of the checkpoint has been renamed")?;
            let read = body.len() - reader.len();
            Ok((body, read))
        };
        let read_all =
            |name: Name<T>| (0..name.1).map(|index| read(name, index)).collect::<Result<_>>().map(|it| (name.0, it));
        let (loading, shard) =
            (latest.map(read_all).transpose()?, Shard { index: worker.index(), count: worker.peers() });
        Ok(Self { directory, shard, loading, stages: Vec::new() })
    }

    /// Gives the operator the saved state of this worker's keys, and from now on saves it. Pass the result to `matches`
    /// or `then` in the operator's place. Every worker adds the same stages in the same order.
    ///
    /// # Errors
    /// If the checkpoint is of another operator.
    pub fn stage<O: Sharded + 'static>(&mut self, mut operator: O) -> Result<Stage<T, O>> {
        if let Some((_, bodies)) = &mut self.loading {
            let mut parts: Vec<_> = bodies.iter().map(|(body, read)| Reader::new(&body[*read..])).collect();
            operator.set_state(operator.read_shard(&mut parts, self.shard)?);
            let left: Vec<_> = parts.iter().map(Reader::len).collect();
            bodies.iter_mut().zip(left).for_each(|((body, read), left)| *read = body.len() - left);
        }
        let (stage, number) = (Stage::new(operator), self.stages.len() + 1);
        let (operator, settled) = (stage.operator.clone(), stage.settled.clone());
        self.stages.push(Box::new(move |frontier, writer| match settled.get() {
            Some(settled) if settled == frontier => operator.borrow().write_state(writer),
            _ => Err(SnapshotError::Unsaveable(format!("stage {number} does not stand at the frontier {frontier:?}"))),
        }));
        Ok(stage)
    }

    /// Ends the loading, once all stages have been added, and gives the checkpoint's frontier. Send the events from that
    /// position on, or all if there was no checkpoint.
    ///
    /// # Errors
    /// If the checkpoint has more stages.
    pub fn resume(&mut self) -> Result<Option<T>> {
        let Some((frontier, bodies)) = self.loading.take() else { return Ok(None) };
        bodies.iter().try_for_each(|(body, read)| Reader::new(&body[*read..]).expect_end()).map(|()| Some(frontier))
    }

    /// Saves this worker's stages, atomically and durably, and deletes the checkpoints before the latest whole one.
    ///
    /// Every worker advances its input to `frontier`, steps until its probe has reached that, and saves before it
    /// advances further.
    ///
    /// # Errors
    /// If a stage stands elsewhere, or writing fails.
    pub fn save(&mut self, frontier: T) -> Result<()> {
        self.resume()?;
        let (mut body, Shard { index, count }) = (Writer::default(), self.shard);
        body.write(&())?;
        body.begin("worker");
        body.write_time(Some(frontier));
        body.count(index);
        body.count(count);
        self.stages.iter().try_for_each(|save| save(frontier, &mut body))?;
        let path = self.directory.join(file_name((frontier, count), index));
        file::replace(&path, |file| Ok(envelope::write(file, body.bytes())?))?;
        self.delete_old().map_err(|error| file::at(&self.directory, error.into()))
    }

    fn delete_old(&self) -> io::Result<()> {
        let found = list::<T>(&self.directory)?;
        let Some((latest, _)) = latest_whole(&found) else { return Ok(()) };
        found.range(..(latest, 0)).flat_map(|(_, files)| files).try_for_each(|path| match fs::remove_file(path) {
            // Another worker was faster.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        })
    }
}

impl<T> fmt::Debug for Checkpoints<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Checkpoints");
        fields.field("directory", &self.directory).field("stages", &self.stages.len()).finish_non_exhaustive()
    }
}
