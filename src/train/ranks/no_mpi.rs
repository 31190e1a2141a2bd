//! Stands in for `mpi.rs` without the feature `mpi`. Joining always fails, so no `World` can exist.

use crate::data::Share;
use crate::{Error, Result};

pub(super) enum World {}

impl World {
    pub fn join() -> Result<Self> {
        let remedy = "install MPI and build scant with --features mpi, or start it without mpirun";
        Err(Error::input(format!("this process is one of several ranks, but was built without MPI; {remedy}")))
    }

    pub fn share(&self) -> Share {
        match *self {}
    }

    pub fn local_rank(&self) -> usize {
        match *self {}
    }

    pub fn machine(&self) -> usize {
        match *self {}
    }

    pub fn gather(&self, _: &[u8]) -> Vec<Vec<u8>> {
        match *self {}
    }

    pub fn sum(&self, _: &mut [f32]) {
        match *self {}
    }

    pub fn or(&self, _: u32) -> u32 {
        match *self {}
    }

    pub fn broadcast(&self, _: &mut [u8]) {
        match *self {}
    }

    pub fn abort(&self, _: u8) {
        match *self {}
    }
}
