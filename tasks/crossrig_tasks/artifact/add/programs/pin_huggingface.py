"""Find a model's commit and files on Hugging Face, and write their SHA-256s and its configs as JSON.

The files are left in the user's Hugging Face cache, where the task that fetches the model finds them.
"""

import argparse
import json
import sys
from pathlib import Path

import huggingface_hub

from crossrig_tasks.artifact.add.programs.file_choice import COMPANIONS, choose_files
from crossrig_tasks.artifact.programs.download_huggingface import DownloadProgress, digest_of, explain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repository", required=True)
    parser.add_argument("--revision")
    parser.add_argument("--formats", required=True, type=json.loads, help="by suffix")
    parser.add_argument("--file")
    parser.add_argument("--allow-pickle", action="store_true")
    parser.add_argument("--trust-remote-code", action="store_true")
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    repository, allowed = arguments.repository, {"pickles": arguments.allow_pickle, "code": arguments.trust_remote_code}
    try:
        found = huggingface_hub.model_info(repository, revision=arguments.revision)
        listed = [one.rfilename for one in found.siblings]
        format_name, names = choose_files(listed, arguments.formats, arguments.file, **allowed)
        paths = {
            name: huggingface_hub.hf_hub_download(repository, name, revision=found.sha, tqdm_class=DownloadProgress)
            for name in names
        }
    except Exception as error:
        sys.exit(f"Could not get {repository}: {explain(error)}")
    files = {name: digest_of(path) for name, path in paths.items()}
    configs = {name: Path(paths[name]).read_text("utf-8-sig") for name in COMPANIONS[:2] if name in paths}
    arguments.output.write_text(json.dumps({"revision": found.sha, "format": format_name, "files": files, **configs}))


if __name__ == "__main__":
    main()
