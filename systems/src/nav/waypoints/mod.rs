//! Waypoint graphs and their next-hop tables.
