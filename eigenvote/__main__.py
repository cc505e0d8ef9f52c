import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        # Python puts the current folder first, where a user's reference.py would hide our package.
        sys.path.append(sys.path.pop(0))

    from eigenvote.cli import main

    main()
