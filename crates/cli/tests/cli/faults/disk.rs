//! A disk that fills up at a seeded point of a payment.

use std::{
    fs,
    io::{self, Read},
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

use avalanche_ai_testkit::{Ran, World};
use tempfile::TempDir;

use super::{
    dice,
    rig::{Job, Rig},
    sized,
    tally::Tally,
};

/// More than a payment writes.
const AMPLE: u64 = 600 << 10;

/// A small file system of its own.
struct Tmpfs(TempDir);

impl Tmpfs {
    /// None where mounting is not allowed.
    fn mount() -> Option<Self> {
        let folder = TempDir::new().unwrap();
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs"]).arg(folder.path());
        mount.output().is_ok_and(|it| it.status.success()).then(|| Self(folder))
    }

    fn run_with_room(&self, room: u64, world: &World, args: &[&str]) -> Ran {
        let path = self.0.path().join("ballast");
        let mut ballast = fs::File::create(&path).unwrap();
        let full = io::copy(&mut io::repeat(0).take(32 << 20), &mut ballast).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - room).unwrap();
        let ran = world.cli(&[args, &["--verbose"]].concat());
        fs::remove_file(path).unwrap();
        ran
    }
}

impl Drop for Tmpfs {
    fn drop(&mut self) {
        Command::new("umount").arg("-l").arg(self.0.path()).status().ok();
    }
}

/// Lets no file grow more than `room` past the size of the database's log.
fn run_with_size_limit(room: u64, world: &World, args: &[&str]) -> Ran {
    let log = fs::metadata(world.home().join("data/ledger.db-wal")).unwrap().len();
    let script =
        format!("trap '' XFSZ; ulimit -f {}; exec \"$@\" --json --verbose", (log + room) / 512);
    let (inner, mut shell) = (world.command(args), Command::new("sh"));
    shell.args(["-c", &script, "sh"]).arg(inner.get_program()).args(inner.get_args());
    shell.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(world.project()).stdin(Stdio::null()).output().unwrap().into()
}

#[test]
fn a_disk_that_fills_up() {
    let (tmpfs, world) = (Tmpfs::mount(), World::default());
    if let Some(tmpfs) = &tmpfs {
        symlink(tmpfs.0.path(), world.home().join("data")).unwrap();
    }
    let (mut rig, mut tally) = (Rig::start(world, None), Tally::default());
    let (trials, mut dice) = (sized(4, 60), dice("disk"));
    for trial in 0..trials {
        let room = (trial * AMPLE + dice.u64(..AMPLE)) / trials;
        let order = rig.order(if dice.bool() { Job::Transfer } else { Job::Batch });
        let (how, ran) = match tmpfs.as_ref().filter(|_| trial % 2 == 0) {
            Some(tmpfs) => {
                ("a full tmpfs", tmpfs.run_with_room(room, &rig.world, &order.granted()))
            }
            None => ("a file-size limit", run_with_size_limit(room, &rig.world, &order.granted())),
        };
        let names_cause = ran.code == Some(0) || ran.stdout.contains("free space");
        assert!(names_cause, "with {room} bytes of room: {ran:#?}");
        let task = rig.left_by(&ran, None);
        tally.count(
            how,
            match &task {
                None => "1 no record",
                Some(task) if !task.json["transactions"][0].is_object() => {
                    "2 nothing stored to send"
                }
                Some(task) if task.json["receipt"].is_null() => "3 stored, no receipt",
                Some(_) => "4 had room",
            },
        );
        rig.see_through(&order, task);
        rig.assert_paid_once();
    }
    rig.audit();
    tally.print("A full disk");
    assert!(tally.total("2 nothing stored to send") + tally.total("3 stored, no receipt") > 0);
}
