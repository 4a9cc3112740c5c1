from driving import in_loop, using

from commands import feature_lines


@in_loop
async def test_train_and_predict_from_the_studies(store, tmp_path):
    (tmp_path / "over.feats").write_text("".join(feature_lines(5, prefix="[b]new")))
    async with using(store) as user:
        await user.sees("senses")
        await user.press("m", "tab")
        await user.paste("hr")
        await user.press("enter")
        await user.sees("Your subset, by wfr: hr.", "Wrote senses.npz")
        await user.press("enter")
        await user.sees("senses.npz exists")
        await user.press("enter")
        await user.sees("Wrote senses.npz")
        await user.press("enter")
        await user.sees("senses.npz exists")
        await user.press("escape", "p", "enter")
        await user.sees("Data: name a file")
        await user.paste("over.feats")
        await user.press("enter")
        await user.sees("probability", "[b]new4", "on 5 labelled instances")
