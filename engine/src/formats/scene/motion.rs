//! The keys of a `[[crowd]]` that say how it moves.

use crate::core::limits::{MAX_GROUP, check_layer, check_whole};
use crate::core::{choose, limits};
use crate::formats::toml_table::{Field, Table};
use crate::{
    Blend, Boids, Character, Crowd, Error, Formation, Model, PotentialField, Result, SocialForce,
    Steer, Target,
};

pub(super) const MOTION_KEYS: &str =
    "model priority avoidance_layer avoids acceleration turn_rate turning_radius steering blend";

pub(super) fn parse_motion(mut crowd: Crowd, table: Table<'_>) -> Result<Crowd> {
    let layer =
        |field: Field<'_>| field.whole().and_then(|layer| check_layer(layer).map(|_| layer));
    crowd = table.set(crowd, "model", |crowd, field| Ok(crowd.model(parse_model(field)?)))?;
    crowd = table.set(crowd, "priority", |crowd, field| {
        Ok(crowd.priority(limits::check_priority(field.whole()?)?.into()))
    })?;
    crowd = table
        .set(crowd, "avoidance_layer", |crowd, field| Ok(crowd.avoidance_layer(layer(field)?)))?;
    crowd = table.set(crowd, "avoids", |crowd, field| {
        Ok(crowd.avoids(field.list().into_iter().map(layer).collect::<Result<Vec<_>>>()?))
    })?;
    crowd = table.set_number(crowd, "acceleration", limits::ACCELERATION, Crowd::acceleration)?;
    crowd = table.set_number(crowd, "turn_rate", limits::TURN_RATE, Crowd::turn_rate)?;
    crowd = table.set_number(crowd, "turning_radius", limits::RANGE, Crowd::turning_radius)?;
    crowd = table.set(crowd, "blend", |crowd, field| {
        Ok(crowd.blend(choose(
            "blend",
            field.text()?,
            &[("weighted", Blend::Weighted), ("priority", Blend::Priority)],
        )?))
    })?;
    table.get("steering").map_or(Vec::new(), Field::list).into_iter().try_fold(
        crowd,
        |crowd, field| {
            let checked = |steer: Steer| steer.checked().map(|_| steer);
            Ok(crowd
                .steer(parse_steer(field).and_then(checked).map_err(|error| field.blame(error))?))
        },
    )
}

/// A name alone, or a table that has it under `key` beside other things.
fn name_and_table<'a>(
    field: Field<'a>,
    key: &str,
    example: &str,
) -> Result<(&'a str, Option<Table<'a>>)> {
    let table = field.table().ok();
    let name = table.map_or(Some(field), |table| table.get(key)).and_then(|name| name.text().ok());
    Ok((
        name.ok_or_else(|| {
            field.expected(&format!("a name, or a table with `{key}` such as {example}"))
        })?,
        table,
    ))
}

fn parse_model(field: Field<'_>) -> Result<Model> {
    let (name, table) = name_and_table(field, "name", "{ name = \"social_force\", panic = 0.5 }")?;
    let (model, Some(table)) = (name.parse()?, table) else { return name.parse() };
    Ok(match model {
        Model::SocialForce(mut model) => {
            let table = table.with_keys("name strength range relaxation panic")?;
            model = table.set_number(model, "strength", limits::GAIN, SocialForce::strength)?;
            model = table.set_number(model, "range", limits::RANGE, SocialForce::range)?;
            model =
                table.set_number(model, "relaxation", limits::HORIZON, SocialForce::relaxation)?;
            table.set_number(model, "panic", limits::SHARE, SocialForce::panic)?.into()
        }
        Model::Boids(mut model) => {
            let table = table.with_keys("name range spacing separation cohesion alignment")?;
            model = table.set_number(model, "range", limits::RANGE, Boids::range)?;
            model = table.set_number(model, "spacing", limits::RANGE, Boids::spacing)?;
            model = table.set_number(model, "separation", limits::GAIN, Boids::separation)?;
            model = table.set_number(model, "cohesion", limits::GAIN, Boids::cohesion)?;
            table.set_number(model, "alignment", limits::GAIN, Boids::alignment)?.into()
        }
        Model::PotentialField(model) => {
            let table = table.with_keys("name cell_size aversion")?;
            let model = table.set_number(
                model,
                "cell_size",
                limits::CELL_SIZE,
                PotentialField::cell_size,
            )?;
            table.set_number(model, "aversion", limits::GAIN, PotentialField::aversion)?.into()
        }
        Model::Character(mut model) => {
            let table = table.with_keys(
                "name run_factor acceleration braking air_control jump_height gravity",
            )?;
            type Setter = fn(Character, f32) -> Character;
            for (key, limit, set) in [
                ("run_factor", limits::RUN_FACTOR, Character::run_factor as Setter),
                ("acceleration", limits::ACCELERATION, Character::acceleration),
                ("braking", limits::ACCELERATION, Character::braking),
                ("air_control", limits::SHARE, Character::air_control),
                ("jump_height", limits::JUMP_HEIGHT, Character::jump_height),
                ("gravity", limits::ACCELERATION, Character::gravity),
            ] {
                model = table.set_number(model, key, limit, set)?;
            }
            model.into()
        }
        other if table.fields().count() == 1 => other,
        _ => return Err(Error::format(format!("the model `{name}` takes no parameters"))),
    })
}

/// The keys of one behaviour, which has none if it is given by its name alone.
#[derive(Clone, Copy)]
struct Keys<'a>(&'a str, Option<Table<'a>>);

impl<'a> Keys<'a> {
    fn get(self, key: &str) -> Option<Field<'a>> {
        self.1?.get(key)
    }

    fn needed(self, key: &str) -> Result<Field<'a>> {
        self.get(key)
            .ok_or_else(|| Error::format(format!("the behaviour `{}` needs `{key}`", self.0)))
    }

    fn number(self, key: &str, default: f32) -> Result<f32> {
        self.get(key).map_or(Ok(default), |field| field.number(limits::NUMBER))
    }

    fn target(self) -> Result<Target> {
        let field = self.needed("target")?;
        match field.text() {
            Ok(name) => choose("target", name, &[("goal", Target::Goal), ("agent", Target::Agent)]),
            Err(_) => field.place().map(Target::Place),
        }
    }

    fn field(self) -> Result<Steer> {
        let ([corner, opposite], rows) = (self.needed("box")?.corners()?, self.needed("rows")?);
        let vectors: Vec<Vec<[f32; 2]>> =
            rows.list().into_iter().map(Field::points).collect::<Result<_>>()?;
        let columns = vectors.first().map_or(0, Vec::len);
        if vectors.iter().any(|row| row.len() != columns) {
            return Err(rows.blame(Error::format("the field's rows differ in length")));
        }
        Ok(Steer::follow_field(corner, opposite, columns, vectors.concat()))
    }
}

fn parse_steer(field: Field<'_>) -> Result<Steer> {
    type Kind = (&'static str, fn(Keys<'_>) -> Result<Steer>);
    const ANY_DISTANCE: f32 = 100_000.0;
    const KINDS: [(&str, Kind); 12] = [
        ("order", ("", |_| Ok(Steer::order()))),
        ("seek", ("target", |keys| Ok(Steer::seek(keys.target()?)))),
        (
            "flee",
            ("target within", |keys| {
                Ok(Steer::flee(keys.target()?, keys.number("within", ANY_DISTANCE)?))
            }),
        ),
        (
            "arrive",
            ("target slowing", |keys| {
                Ok(Steer::arrive(keys.target()?, keys.number("slowing", 2.0)?))
            }),
        ),
        ("pursue", ("", |_| Ok(Steer::pursue()))),
        ("evade", ("within", |keys| Ok(Steer::evade(keys.number("within", ANY_DISTANCE)?)))),
        ("match_velocity", ("", |_| Ok(Steer::match_velocity()))),
        ("align", ("", |_| Ok(Steer::align()))),
        ("wander", ("drift", |keys| Ok(Steer::wander(keys.number("drift", 30.0)?)))),
        (
            "follow_path",
            ("points", |keys| Ok(Steer::follow_path(keys.needed("points")?.points()?))),
        ),
        (
            "follow_loop",
            ("points", |keys| Ok(Steer::follow_loop(keys.needed("points")?.points()?))),
        ),
        ("follow_field", ("box rows", |keys| keys.field())),
    ];
    let (name, table) = name_and_table(field, "do", "{ do = \"seek\", target = [3, 4] }")?;
    let (own_keys, make) =
        choose("steering behaviour", &name.trim().replace(['-', ' '], "_"), &KINDS)?;
    let keys = Keys(
        name,
        table.map(|table| table.with_keys(&format!("do weight pace {own_keys}"))).transpose()?,
    );
    Ok(make(keys)?.weight(keys.number("weight", 1.0)?).pace(keys.number("pace", 1.0)?))
}

/// The size of each group, and its formation.
pub(super) fn parse_groups(field: Field<'_>) -> Result<(usize, Formation)> {
    let table = field.table()?.with_keys("size formation spacing")?;
    let size =
        table.get("size").ok_or_else(|| field.blame(Error::format("`groups` needs a `size`")))?;
    let size =
        check_whole("size", size.whole()?, 2..=MAX_GROUP).map_err(|error| size.blame(error))?;
    let formation = table.set(Formation::wedge(), "formation", |_, field| field.text()?.parse())?;
    Ok((size, table.set_number(formation, "spacing", limits::RANGE, Formation::spacing)?))
}
