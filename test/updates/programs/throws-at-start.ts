console.log("about to fail");
throw new Error("failed at the start");
