//! Scripts and the scene's blackboard.

use super::Convert;
use super::durable::{self, Language, SceneValue};
use super::messages::{capture_message, restore_message};
use crate::lua::{Limits, LoadedScript, ScriptValue, Source};
use crate::state::State;
use crate::{Result, Script};

pub(super) fn capture(state: &State) -> durable::Scripts {
    let script = |loaded: &LoadedScript| {
        let Source { name, file, text, limits, budget_grows, is_graph } = loaded.script.source();
        durable::Script {
            name: name.clone(),
            file: file.as_deref().map(Into::into),
            language: if *is_graph { Language::Graph } else { Language::Luau },
            text: text.capture(),
            budget: limits.budget,
            budget_grows: *budget_grows,
            memory: limits.memory,
            has_started: loaded.has_started,
            stopped_functions: loaded.stopped.iter().copied().collect(),
        }
    };
    let scripts = &state.scripts;
    let mail = scripts.mail.iter().map(|(message_type, packed)| {
        let queue = &state.bus.queues[*message_type];
        (queue.name.capture(), capture_message(packed, queue, &state.texts))
    });
    durable::Scripts {
        scripts: scripts.all.iter().map(script).collect(),
        scene_values: (scripts.keys())
            .filter_map(|key| Some((key.to_owned(), scripts.value(key)?.capture())))
            .collect(),
        mail: mail.collect(),
    }
}

pub(super) fn restore(state: &mut State, saved: &durable::Scripts) -> Result<()> {
    for saved in &saved.scripts {
        let script = Script::new(Source {
            name: saved.name.clone(),
            file: saved.file.as_deref().map(Into::into),
            text: Convert::restore(&saved.text),
            limits: Limits { budget: saved.budget, memory: saved.memory },
            budget_grows: saved.budget_grows,
            is_graph: matches!(saved.language, Language::Graph),
        })?;
        script.check_limits()?;
        state.scripts.all.push(LoadedScript {
            script,
            has_started: saved.has_started,
            stopped: saved.stopped_functions.iter().copied().collect(),
            tracer: Default::default(),
        });
    }
    for (key, value) in &saved.scene_values {
        state.scripts.set_value(key, ScriptValue::restore(value))?;
    }
    for (name, message) in &saved.mail {
        let index = state.bus.index(name)?;
        let packed = restore_message(message, &state.bus.queues[index], &state.texts)?;
        state.scripts.mail.push((index, packed));
    }
    Ok(())
}

impl Convert for ScriptValue {
    type Durable = SceneValue;

    fn capture(&self) -> SceneValue {
        match self {
            Self::Nil => SceneValue::Nil,
            Self::Boolean(truth) => SceneValue::Boolean(*truth),
            Self::Number(number) => SceneValue::Number(*number),
            Self::Point(point) => SceneValue::Point(*point),
            Self::Text(text) => SceneValue::Text(text.clone()),
            Self::Agent(agent) => SceneValue::Agent(agent.capture()),
            Self::List(items) => SceneValue::List(items.capture()),
            Self::Record(fields) => SceneValue::Table(fields.capture()),
        }
    }

    fn restore(saved: &SceneValue) -> Self {
        match saved {
            SceneValue::Nil => Self::Nil,
            SceneValue::Boolean(truth) => Self::Boolean(*truth),
            SceneValue::Number(number) => Self::Number(*number),
            SceneValue::Point(point) => Self::Point(*point),
            SceneValue::Text(text) => Self::Text(text.clone()),
            SceneValue::Agent(agent) => Self::Agent(Convert::restore(agent)),
            SceneValue::List(items) => Self::List(Convert::restore(items)),
            SceneValue::Table(fields) => Self::Record(Convert::restore(fields)),
        }
    }
}
