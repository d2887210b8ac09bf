//! Free space for flying agents.
