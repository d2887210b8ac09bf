//! A prepared index for optimal grid paths.
