//! Where the programs' bytes go: through links, into pipes, and onto a full disk.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink},
    path::Path,
    process::Command,
    thread,
};

use tempfile::TempDir;

use crate::{
    Expect, day62, folder, gallery,
    tensor_files::{floats, read, read_npy},
};

const APPLY: &str = "apply x.npy -o y.npy";
const LADDER: &str = "--step best --dtype f32 --shape 1x2";

fn folder_with_x() -> TempDir {
    let folder = folder();
    fs::write(folder.path().join("x.npy"), floats("1, 2", &[7.0; 2])).unwrap();
    folder
}

#[track_caller]
fn assert_is_y(bytes: &[u8]) {
    assert_eq!(read_npy(bytes), (vec![1, 2], vec![0.5; 2]));
    assert!(bytes.ends_with(&0.5f32.to_le_bytes()), "something follows the tensor");
}

fn write_with_mode(path: &Path, mode: u32) {
    fs::write(path, "precious").unwrap();
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn symbolic_links_are_written_through_even_to_a_file_that_is_not_there() {
    let folder = folder_with_x();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("links")).unwrap();
    symlink("links/next", at("y.npy")).unwrap();
    symlink("../real", at("links/next")).unwrap();
    for _ in ["dangling", "there"] {
        day62(&folder, APPLY).exits(0, &[]);
        assert!(at("y.npy").is_symlink() && at("links/next").is_symlink());
        assert_is_y(&read(&folder, "real"));
        fs::write(at("real"), "old").unwrap();
    }
    symlink("plots", at("out")).unwrap();
    symlink("real", at("trace.json")).unwrap();
    day62(&folder, &format!("{LADDER} --trace trace.json")).exits(0, &[]);
    assert!(
        read(&folder, "real").starts_with(b"{") && at("plots").read_dir().unwrap().count() == 1
    );

    symlink("mine.cu", at("early_root.cu")).unwrap();
    day62(&folder, "exercise early_root").exits(0, &[]);
    assert!(at("mine.cu").is_file());

    symlink("loop.npy", at("loop.npy")).unwrap();
    day62(&folder, "apply x.npy -o loop.npy").exits(2, &["loop.npy", "symbolic links"]);
}

#[test]
fn a_file_keeps_its_mode_its_owner_its_attributes_and_its_other_names() {
    let folder = folder_with_x();
    let y = folder.path().join("y.npy");
    let facts = || {
        let attribute = xattr::get(&y, "user.origin").ok().flatten();
        y.metadata().map(|it| (it.mode(), it.uid(), it.gid(), attribute)).unwrap()
    };
    for mode in [0o600, 0o664, 0o640] {
        write_with_mode(&y, mode);
        // Only root may do the one, and only some file systems the other.
        let _ = chown(&y, Some(1234), Some(5678));
        let _ = (mode == 0o640).then(|| xattr::set(&y, "user.origin", b"here"));
        let before = facts();
        day62(&folder, APPLY).exits(0, &[]);
        assert_eq!(facts(), before);
        assert_is_y(&read(&folder, "y.npy"));
    }
    fs::hard_link(&y, folder.path().join("twin")).unwrap();
    for old_length in [1, 1000] {
        fs::write(&y, vec![0; old_length]).unwrap();
        day62(&folder, APPLY).exits(0, &[]);
        assert_is_y(&read(&folder, "twin"));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 3, "a temporary file is left");
}

#[test]
fn a_read_only_file_and_the_input_by_another_name_are_refused() {
    let folder = folder_with_x();
    let at = |name| folder.path().join(name);
    write_with_mode(&at("y.npy"), 0o444);
    symlink("y.npy", at("link.npy")).unwrap();
    for args in [APPLY, "apply x.npy -o link.npy", &format!("{LADDER} --trace y.npy")] {
        day62(&folder, args).exits(2, &["it is read-only"]);
        assert_eq!(read(&folder, "y.npy"), b"precious");
    }
    fs::hard_link(at("x.npy"), at("twin.npy")).unwrap();
    day62(&folder, "apply x.npy -o twin.npy").exits(2, &["would replace the input"]);
}

#[test]
fn a_fifo_and_the_standard_output_get_the_tensor_and_nothing_else() {
    let folder = folder_with_x();
    let at = |name| folder.path().join(name);
    Command::new("mkfifo").arg(at("y.npy")).exits(0, &[]);
    let fifo = at("y.npy");
    let reader = thread::spawn(move || fs::read(fifo).unwrap());
    day62(&folder, APPLY).exits(0, &[]);
    assert!(at("y.npy").metadata().unwrap().file_type().is_fifo());
    assert_is_y(&reader.join().unwrap());

    // By a link of our own, so that a fault here cannot replace the machine's /dev/stdout.
    symlink("/proc/self/fd/1", at("stdout")).unwrap();
    let mut apply = day62(&folder, "apply x.npy -o stdout");
    assert_is_y(&apply.output().unwrap().stdout);
    fs::write(at("log"), "old").unwrap();
    apply.stdout(File::options().append(true).open(at("log")).unwrap()).exits(0, &[]);
    assert_is_y(read(&folder, "log").strip_prefix(b"old").unwrap());
}

/// Commands that succeed, and print to the standard output.
fn printing_commands(folder: &TempDir) -> Vec<Command> {
    let json = format!("{LADDER} --json");
    let of_day = ["--help", "--version", "apply --help", APPLY, LADDER, &json, "exercise"];
    let of_gallery = ["--help", "list", "doctor"].map(|args| gallery(folder, args));
    of_day.map(|args| day62(folder, args)).into_iter().chain(of_gallery).collect()
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let folder = folder_with_x();
    let failing = ["--step 99", "--nonsense"].map(|args| (day62(&folder, args), 2));
    for (mut command, code) in
        printing_commands(&folder).into_iter().map(|it| (it, 0)).chain(failing)
    {
        let closed = io::pipe().unwrap().1;
        command.stdout(closed.try_clone().unwrap()).stderr(closed).exits(code, &[]);
    }
    assert_is_y(&read(&folder, "y.npy"));
}

#[test]
fn a_full_disk_under_the_standard_output_is_an_error() {
    let folder = folder_with_x();
    for mut command in printing_commands(&folder) {
        let full = File::options().write(true).open("/dev/full").unwrap();
        command.stdout(full).exits(2, &["standard output: No space left"]);
    }
}
