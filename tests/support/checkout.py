"""The files of a git checkout, as a clone with one pushed branch has them."""


def remote(name, url, *settings):
    return "\n\t".join([f'[remote "{name}"]', f"url = {url}", *settings]) + "\n"


ORIGIN = remote("origin", "git@github.com:acme/shop.git")


def make_checkout(box, config=ORIGIN):
    box.write(".git/config", config)
    box.write(".git/HEAD", "ref: refs/heads/fix/cart\n")
    box.write(".git/refs/heads/fix/cart", "a" * 40 + "\n")
    box.write(".git/packed-refs", "# pack-refs\n" + "a" * 40 + " refs/remotes/origin/fix/cart\n")
    box.write(".git/refs/remotes/origin/HEAD", "ref: refs/remotes/origin/trunk\n")
