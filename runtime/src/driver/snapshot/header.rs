//! The description that opens a matcher's state, and how a saved one maps onto this matcher's.

use crate::kernel::snapshot::{Description, Field, Need};
use crate::kernel::{Label, Open, Step, StepId};
use crate::snapshot::{Reader, Result, SnapshotError, Writer, check};

/// Indexes into [`Description::fields`].
pub const PARTITION: usize = 0;
pub const RUN: usize = 1;
pub const RECORD: usize = 2;

/// The label of an event that nothing tells from others.
const ANY_LABEL: Label = 253;

fn steps_of_places(description: &Description) -> impl Iterator<Item = StepId> {
    description.places.as_chunks().0.iter().map(|&bytes| StepId::from_le_bytes(bytes))
}

/// What this matcher writes.
pub struct Written {
    /// For each step, the first place that has it.
    pub places: Vec<u64>,
    /// Of the fields that have one name, only the one that tells most.
    pub fields: [Vec<usize>; 3],
}

impl Written {
    pub fn new(description: &Description, steps: usize) -> Self {
        let mut places = vec![u64::MAX; steps];
        for (step, place) in steps_of_places(description).zip(0..) {
            places[usize::from(step)] = places[usize::from(step)].min(place);
        }
        let distinct = |fields: &[Field]| {
            let best = |field: &Field| {
                let same = (0..fields.len()).filter(|&id| (fields[id].name, fields[id].ty) == (field.name, field.ty));
                same.min_by_key(|&id| !fields[id].is_whole)
            };
            (0..fields.len()).filter(|&id| best(&fields[id]) == Some(id)).collect()
        };
        Self { places, fields: description.fields.map(distinct) }
    }

    pub fn write(&self, description: &Description, writer: &mut Writer) -> Result<()> {
        writer.begin("matcher");
        writer.count(description.clauses.len());
        description.clauses.iter().flat_map(|&(name, text)| [name, text]).for_each(|text| writer.text(text));
        writer.count(description.arrows.len());
        description.arrows.iter().for_each(|name| writer.text(name));
        writer.count(description.labels.len());
        description.labels.iter().for_each(|(_, name)| writer.text(name));
        for (written, fields) in self.fields.iter().zip(description.fields) {
            writer.count(written.len());
            for field in written.iter().map(|&id| &fields[id]) {
                writer.text(field.name);
                writer.text(field.ty);
                writer.write(&field.is_whole)?;
            }
        }
        Ok(())
    }
}

/// The saved values of one partition, run or record.
pub struct Columns<'b> {
    /// For each of this matcher's fields, its index among the saved ones.
    sources: Vec<Option<usize>>,
    values: Vec<Reader<'b>>,
}

impl<'b> Columns<'b> {
    fn new(fields: &[Field], reader: &mut Reader<'b>) -> Result<Self> {
        let saved = reader.list(|reader| Ok((reader.text()?, reader.text()?, reader.read::<bool>()?)))?;
        // Any other field only adds to runs, but this one stands for some.
        let is_choices = |name: &str| name.starts_with("@choices");
        if saved.iter().any(|it| is_choices(it.0)) && !fields.iter().any(|field| is_choices(field.name)) {
            let text = "the saved runs share the events of their `~>` steps, which these predicates do not allow";
            return Err(SnapshotError::Differs(text.to_owned()));
        }
        let source = |field: &Field| {
            let found = saved.iter().position(|&(name, ty, _)| (name, ty) == (field.name, field.ty));
            match (found, field.need) {
                (Some(id), Need::Whole | Need::Nothing) if saved[id].2 || !field.is_whole => Ok(found),
                (Some(_), Need::Guaranteed) => Ok(found),
                (_, Need::Nothing) => Ok(None),
                _ => Err(match saved.iter().find(|(name, ty, _)| *name == field.name && *ty != field.ty) {
                    Some((name, ty, _)) => {
                        SnapshotError::Differs(format!("`{name}` was of type `{ty}`, and is of type `{}`", field.ty))
                    }
                    None => field.is_lacking(),
                }),
            }
        };
        Ok(Self { sources: fields.iter().map(source).collect::<Result<_>>()?, values: vec![*reader; saved.len()] })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Takes the next set of values.
    #[inline]
    pub fn fill(&mut self, reader: &mut Reader<'b>) -> Result<()> {
        self.values.iter_mut().try_for_each(|value| reader.next_value().map(|next| *value = next))
    }

    /// `None` if the saved matcher had no such field.
    #[inline]
    pub fn get(&self, field: usize) -> Option<Reader<'b>> {
        self.sources[field].map(|source| self.values[source])
    }
}

/// What the saved matcher's numbers mean to this one.
pub struct Numbering {
    steps: Vec<StepId>,
    /// For each saved arrow, the passages of that name.
    passages: Vec<Open>,
    labels: Vec<Label>,
}

impl Numbering {
    pub fn read<'b>(description: &Description, reader: &mut Reader<'b>) -> Result<(Self, [Columns<'b>; 3])> {
        reader.begin("matcher")?;
        check_clauses(description.clauses, &reader.list(|reader| Ok((reader.text()?, reader.text()?)))?)?;
        let named = |name| description.arrows.iter().rev().fold(0, |open, own| open << 1 | Open::from(*own == name));
        let passages = reader.list(|reader| reader.text().map(named))?;
        let names = reader.list(Reader::text)?;
        let [partition, run, record] = description.fields.map(|fields| Columns::new(fields, reader));
        let columns = [partition?, run?, record?];
        if let Some((_, name)) = description.labels.iter().find(|(_, name)| !names.contains(name)) {
            let text =
                format!("this matcher needs to know which events were `{name}`, which the saved one did not keep");
            return Err(SnapshotError::Differs(text));
        }
        let own = |name| description.labels.iter().find(|own| own.1 == name).map_or(ANY_LABEL, |own| own.0);
        let (steps, labels) = (steps_of_places(description).collect(), names.into_iter().map(own).collect());
        Ok((Self { steps, passages, labels }, columns))
    }

    /// Reads where a run stands, and what is open to it.
    #[inline]
    pub fn place(&self, steps: &[Step], reader: &mut Reader<'_>) -> Result<(StepId, Open)> {
        let id = self.steps.get(reader.number()?.try_into().unwrap_or(0)).copied().unwrap_or(0);
        check(id != 0, "a run stands where none can")?;
        let (step, arrows) = (&steps[usize::from(id)], reader.number()?);
        let saved = self.passages.iter().zip(0..u64::BITS).filter(|(_, bit)| arrows >> bit & 1 != 0);
        let open = saved.fold(0, |open, (passages, _)| open | passages);
        let open = open & step.awaits.iter().fold(0, |all, (passage, _)| all | 1 << passage);
        check(open != 0 || step.holds, "a run has no way on").map(|()| (id, open))
    }

    pub fn label(&self, reader: &mut Reader<'_>) -> Result<Label> {
        let Some(index) = reader.maybe(Reader::number)? else { return Ok(ANY_LABEL) };
        let label = index.try_into().ok().and_then(|index: usize| self.labels.get(index));
        label.copied().ok_or_else(|| SnapshotError::damaged("an event has an unknown label"))
    }
}

fn check_clauses(own: &[(&str, &str)], saved: &[(&str, &str)]) -> Result<()> {
    let text = |clauses: &[(&str, &str)], name| {
        let clause = clauses.iter().find(|clause| clause.0 == name);
        clause.map_or("left out".to_owned(), |(_, text)| format!("`{text}`"))
    };
    let differing = own.iter().chain(saved).find(|clause| !own.contains(clause) || !saved.contains(clause));
    differing.map_or(Ok(()), |&(name, _)| {
        Err(SnapshotError::Differs(format!("`{name}` was {}, and is {}", text(saved, name), text(own, name))))
    })
}
